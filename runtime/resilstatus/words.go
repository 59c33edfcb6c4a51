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
	var facts []string
	for _, fact := range []struct {
		count uint64
		text  string
	}{
		{m.Errors, "failed with a sign of illness, such as a reset connection or a 5xx"},
		{m.Timeouts, "timed out" + aside(m.timeout)},
		{m.Overruns, "answered after the timeout" + aside(m.timeout)},
		{m.OtherErrors, "failed with an error that nothing lists"},
	} {
		if fact.count > 0 {
			facts = append(facts, fmt.Sprint(fact.count, " ", fact.text))
		}
	}
	var sentences []string
	if facts != nil {
		sentences = append(sentences, fmt.Sprintf("Of the last %s of %s, %s.", plural(m.Attempts, "attempt"), m.name, strings.Join(facts, ", and ")))
	}
	if m.slowed() {
		sentences = append(sentences, fmt.Sprintf("%s takes %s on average, and usually %s.", m.name, span(m.Latency.Duration()), span(m.UsualLatency.Duration())))
	}
	if sentences == nil {
		ended := map[string]string{"error": "failed with signs of illness", "timeout": "timed out", "overrun": "answered after the timeout", "": "failed or were slow"}
		return fmt.Sprintf("Attempts of %s %s until the breaker opened.", m.name, ended[m.LastIllness])
	}
	return strings.Join(sentences, " ")
}

// action says what the client's policies have been doing.
func (c *client) action() string {
	var sentences []string
	for _, b := range c.breakers {
		if text := breakerAction(b, c.now); text != "" {
			sentences = append(sentences, text)
		}
	}
	var counts []string
	for _, count := range []struct {
		n          uint64
		noun, text string
	}{
		{c.sum.Open + c.sum.RateLimited + c.sum.PoolFull, "attempt", "refused"},
		{c.sum.Retries, "attempt", "retried"},
		{c.sum.Stale, "call", "given the last good answer"},
		{c.sum.Fallbacks, "call", "answered by a fallback"},
	} {
		if count.n > 0 {
			counts = append(counts, plural(count.n, count.noun)+" "+count.text)
		}
	}
	if counts != nil {
		sentences = append(sentences, "In the last few seconds: "+strings.Join(counts, ", ")+".")
	}
	if sentences == nil {
		return "Nothing is being refused or retried, so callers get what the dependency gives."
	}
	return strings.Join(sentences, " ")
}

func breakerAction(b resil.BreakerSnapshot, now time.Time) string {
	text := "Breaker " + b.Name
	switch {
	case b.OpenMethods != nil:
		text += " is open for " + strings.Join(b.OpenMethods, " and ") + " alone"
	case b.State == resil.Closed, b.Keys > 0, b.Since.IsZero():
		return ""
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
		return text + ", and probes with the next call."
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
