package budget

import (
	"testing"
	"time"
)

// drain returns how many retries the budget allows, up to a thousand.
func drain(b *Budget, now time.Duration, attempts int) (n int) {
	for n < 1000 && b.Spend(now, attempts) {
		n++
	}
	return n
}

func TestAllowance(t *testing.T) {
	for name, c := range map[string]struct {
		percent               float64
		calls, attempts, want int
	}{
		"the floor":                {10, 0, 3, 10},
		"a share of the calls":     {10, 500, 3, 60},
		"one call's many attempts": {0, 1, 30, 29},
		"no rationing":             {-1, 0, 3, 1000},
	} {
		var b Budget
		b.SetPercent(c.percent)
		for range c.calls {
			b.CountCall(0)
		}
		if got := drain(&b, 0, c.attempts); got != c.want {
			t.Errorf("%s: %d retries, want %d", name, got, c.want)
		}
	}
}

func TestWindow(t *testing.T) {
	var b Budget
	drain(&b, 0, 3)
	b.Refund(0)
	if drain(&b, 9*time.Second, 3) != 1 {
		t.Error("a refund did not make room for exactly one retry")
	}
	if got := drain(&b, 10*time.Second, 3); got != 9 {
		t.Errorf("%d retries once nine had left the window", got)
	}
	b.Refund(0)
	if b.Spend(10*time.Second, 3) {
		t.Error("a retry that had left the window was refunded")
	}
}
