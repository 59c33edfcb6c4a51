package resilstatus

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// evidence says what has become of m's recent calls and attempts.
func (m method) evidence() string {
	var sentences []string
	switch {
	case m.silent():
		sentences = append(sentences, m.callsOut(), fmt.Sprintf("None has had a reply for %s.", span(m.Silence.Duration())))
	case m.Stuck > 0 && m.Late != nil:
		sentences = append(sentences, fmt.Sprintf("%s has %s stuck, the oldest for %s.", m.name, plural(m.Stuck, "call"), span(m.Oldest.Duration())))
	case m.neverKnownToEnd():
		sentences = append(sentences, m.callsOut())
	}
	sentences = append(sentences, tally(fmt.Sprintf("Of the last %s of %s", plural(m.Attempts, "attempt"), m.name),
		part{m.Errors, "failed with a sign of illness, such as a reset connection or a 5xx"},
		part{m.Timeouts, "timed out" + aside(m.timeout)},
		part{m.Abandoned, "lost the caller first"},
		part{m.Overruns, "answered after the timeout" + aside(m.timeout)},
		part{m.Panics, "panicked"},
		part{m.OtherErrors - min(m.OtherErrors, m.Panics), "failed with an error that nothing lists"})...)
	switch usual := m.usually(); {
	case m.Late != nil && m.Late.Answered > 0:
		sentences = append(sentences, fmt.Sprintf("%d of %s of %s were answered after %s on average, and %s.",
			m.Late.Answered, plural(m.Late.Of, "call"), m.name, span(m.Late.Wait.Duration()), usual))
	case m.slowed():
		sentences = append(sentences, fmt.Sprintf("%s takes %s on average, and %s.", m.name, span(m.latency().Duration()), usual))
	case m.Stuck > 0 && m.UsualLatency > 0:
		sentences = append(sentences, fmt.Sprintf("A call usually takes %s.", span(m.UsualLatency.Duration())))
	}
	switch {
	case sentences != nil:
		return strings.Join(sentences, " ")
	case m.Open > 0 || m.Calls == 0:
		ended := map[string]string{"error": "failed with signs of illness", "timeout": "went unanswered", "overrun": "answered after the timeout", "": "failed or went unanswered"}
		return fmt.Sprintf("Attempts of %s %s until the breaker opened.", m.name, ended[m.LastIllness])
	}
	return fmt.Sprintf("Of the last %s of %s, %d got no answer.", plural(m.Calls, "call"), m.name, m.Unanswered)
}

func (m method) callsOut() string {
	return fmt.Sprintf("%s has %s out, the oldest for %s.", m.name, plural(m.InFlight, "call"), span(m.Oldest.Duration()))
}

// usually is the clause that follows a latency.
func (m method) usually() string {
	if m.UsualLatency == 0 {
		return "what is usual is not known, since this process has not seen it well"
	}
	return "usually " + span(m.UsualLatency.Duration())
}

// waiting says how many calls wait to be let in, and for how long.
func (m method) waiting() string {
	text := plural(m.Admitting, "call") + " waiting"
	if m.Admitting > 0 && m.Oldest >= 1 {
		text += ", the oldest for " + span(m.Oldest.Duration())
	}
	if m.QueueWait > 0 {
		text += fmt.Sprintf(". The last calls waited %s on average", span(m.QueueWait.Duration()))
	}
	return text
}

// part is how many of something did what.
type part struct {
	count uint64
	did   string
}

// tally returns a sentence with the parts that are above zero, or none.
func tally(opening string, parts ...part) []string {
	var facts []string
	for _, p := range parts {
		if p.count > 0 {
			facts = append(facts, fmt.Sprint(p.count, " ", p.did))
		}
	}
	if facts == nil {
		return nil
	}
	return []string{opening + ", " + strings.Join(facts, ", and ") + "."}
}

// action says what the client's policies have been doing.
func (c *client) action() string {
	var sentences []string
	for _, b := range c.breakers {
		if text := breakerAction(b, c.now); text != "" {
			sentences = append(sentences, text)
		}
		if b.Holding > 0 {
			sentences = append(sentences, fmt.Sprintf("Breaker %s holds %s until the dependency is back.", b.Name, plural(uint64(b.Holding), "call")))
		}
	}
	sentences = append(sentences, tally("Of the attempts in the last few seconds",
		part{c.sum.Open + c.sum.RateLimited + c.sum.PoolFull, "met a refusal"}, part{c.sum.Retries, "followed a failure"})...)
	sentences = append(sentences, tally("Of the last "+plural(c.sum.Calls, "call"),
		part{c.sum.Stale, "got the last good answer"}, part{c.sum.Fallbacks, "got a fallback's answer"}, part{c.sum.Unanswered, "got no answer"})...)
	if sentences == nil {
		return "Nothing is being refused or retried."
	}
	return strings.Join(sentences, " ")
}

func breakerAction(b resil.BreakerSnapshot, now time.Time) string {
	text := "Breaker " + b.Name
	switch {
	case b.OpenMethods != nil:
		text += " is open for " + strings.Join(b.OpenMethods, " and ") + " alone"
	case b.State == resil.Closed, b.Keys > 1, b.Since.IsZero():
		return ""
	case b.State == resil.Open && b.Since.After(b.OutageBegan) && !b.OutageBegan.IsZero():
		text += fmt.Sprintf(" opened again %s ago, in an outage that began %s ago", span(now.Sub(b.Since)), span(now.Sub(b.OutageBegan)))
	case b.State == resil.Open:
		text += " has been open for " + span(now.Sub(b.Since))
	case b.Limit > 0:
		text += " lets calls back in as fast as they are answered"
	default:
		text += " is probing"
	}
	switch {
	case b.Mode == resil.ModeObserve.String():
		return text + ", but only observes."
	case b.NextProbe.After(now):
		return text + ", and probes in " + span(b.NextProbe.Sub(now)) + "."
	case !b.NextProbe.IsZero():
		return text + ", and a probe is due."
	}
	return text + "."
}

func plural(n uint64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// number writes n to two or three digits.
func number(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// span writes d to two or three digits. The page's script writes durations in the same way.
func span(d time.Duration) string {
	unit := time.Nanosecond
	for unit < time.Second && d >= 300*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}

func aside(s resil.Seconds) string {
	if s == 0 {
		return ""
	}
	return " (" + span(s.Duration()) + ")"
}
