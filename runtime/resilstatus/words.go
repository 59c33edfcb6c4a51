package resilstatus

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// evidence says what became of m's recent attempts.
func (m method) evidence() string {
	var sentences []string
	if m.silent() {
		sentences = append(sentences, fmt.Sprintf("%s has %s out, and no answer for at least %s.", m.name, plural(m.InFlight, "call"), span(m.Silence.Duration())))
	}
	sentences = append(sentences, tally(fmt.Sprintf("Of the last %s of %s", plural(m.Attempts, "attempt"), m.name),
		part{m.Errors, "failed with a sign of illness, such as a reset connection or a 5xx"},
		part{m.Timeouts, "timed out" + aside(m.timeout)},
		part{m.Abandoned, "lost the caller first"},
		part{m.Overruns, "answered after the timeout" + aside(m.timeout)},
		part{m.OtherErrors, "failed with an error that nothing lists"})...)
	if m.slowed() {
		sentences = append(sentences, fmt.Sprintf("%s takes %s on average, and usually %s.", m.name, span(m.Latency.Duration()), span(m.UsualLatency.Duration())))
	}
	if sentences == nil {
		ended := map[string]string{"error": "failed with signs of illness", "timeout": "went unanswered", "overrun": "answered after the timeout", "": "failed or went unanswered"}
		return fmt.Sprintf("Attempts of %s %s until the breaker opened.", m.name, ended[m.LastIllness])
	}
	return strings.Join(sentences, " ")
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
	case b.State == resil.Open:
		text += " has been open for " + span(now.Sub(b.OutageBegan))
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

// span writes d to two or three digits.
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
