package resilimpl

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// FormatDuration writes d as an annotation would: "1m", not "1m0s".
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// String returns the share as in an annotation.
func (p Percent) String() string {
	if p == NoBudget {
		return "off"
	}
	return strconv.FormatFloat(float64(p), 'f', -1, 64) + "%"
}

// String returns the value of covers=.
func (c Covers) String() string { return [...]string{"call", "open", "all"}[c] }

// String returns the numbers as in an annotation.
func (t Timeout) String() string {
	if t.Attempt == 0 {
		return "off"
	}
	if t.Total == 0 {
		return FormatDuration(t.Attempt)
	}
	return FormatDuration(t.Attempt) + " total=" + FormatDuration(t.Total)
}

// String returns the numbers as in an annotation.
func (r Retry) String() string {
	return fmt.Sprintf("attempts=%d backoff=%s max=%s jitter=%s",
		r.Attempts, FormatDuration(r.Backoff), FormatDuration(r.MaxPause()), r.Jitter)
}

// String returns the numbers as in an annotation.
func (h Hedge) String() string { return fmt.Sprintf("%s extra=%d", FormatDuration(h.Delay), h.Extra) }

// String returns the numbers as in an annotation.
func (b Breaker) String() string {
	text := "automatic"
	if !b.Automatic() {
		text = fmt.Sprintf("failures=%s min=%d window=%s cooldown=%s probes=%d close=%s",
			b.Failures, b.Min, FormatDuration(b.Window), FormatDuration(b.Cooldown), b.Probes, b.Close)
	}
	if b.Slow > 0 {
		text += fmt.Sprintf(" slow=%s slowrate=%s", FormatDuration(b.Slow), b.SlowRate)
	}
	if b.Keys > 0 {
		text += fmt.Sprintf(" keys=%d", b.Keys)
	}
	if b.Mode != resil.ModeAuto {
		text += " mode=" + b.Mode.String()
	}
	return text
}

// String returns the numbers as in an annotation.
func (p Pool) String() string {
	text := fmt.Sprintf("size=%d queue=%d", p.Size, p.Queue)
	if p.Queue > 0 {
		text += " wait=" + FormatDuration(p.Wait)
	}
	text += " reserve=" + p.Reserve.String()
	if p.Each > 0 {
		text += fmt.Sprintf(" each=%d", p.Each)
	}
	if p.Adaptive {
		text += " adaptive"
	}
	return text
}

// RateText returns the rate as in an annotation: "10/s".
func (l Limit) RateText() string {
	return strconv.FormatFloat(l.Rate, 'f', -1, 64) + "/" + strings.TrimPrefix(FormatDuration(l.Per), "1")
}

// String returns the numbers as in an annotation.
func (l Limit) String() string {
	text := fmt.Sprintf("%s burst=%d wait=%s", l.RateText(), l.Capacity(), FormatDuration(l.Wait))
	if l.Keys > 0 {
		text += fmt.Sprintf(" keys=%d", l.Keys)
	}
	return text
}
