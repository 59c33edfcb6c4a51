package policy_test

import (
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policy"
)

func TestTotal(t *testing.T) {
	const ms = time.Millisecond
	second := policy.Timeout{Attempt: time.Second}
	for name, c := range map[string]struct {
		policy policy.Policy
		want   time.Duration
	}{
		"no timeout":                    {policy.Policy{Retry: &policy.Retry{Attempts: 3}}, 0},
		"one attempt":                   {policy.Policy{Timeout: second}, time.Second},
		"as given":                      {policy.Policy{Timeout: policy.Timeout{Attempt: time.Second, Total: 1500 * ms}, Retry: &policy.Retry{Attempts: 3}}, 1500 * ms},
		"pauses double up to their cap": {policy.Policy{Timeout: second, Retry: &policy.Retry{Attempts: 4, Backoff: 100 * ms, Max: 300 * ms}}, 4600 * ms},
		"each attempt may wait":         {policy.Policy{Timeout: second, Retry: &policy.Retry{Attempts: 2, Backoff: 100 * ms}, Limit: &policy.Limit{Wait: 10 * ms}}, 2120 * ms},
		"a pool without a queue":        {policy.Policy{Timeout: second, Pool: &policy.Pool{Wait: time.Hour}}, time.Second},
		"hedges overlap":                {policy.Policy{Timeout: second, Hedge: &policy.Hedge{Delay: 50 * ms, Extra: 2}}, 1100 * ms},
		"too long to count":             {policy.Policy{Timeout: policy.Timeout{Attempt: policy.Forever / 3}, Retry: &policy.Retry{Attempts: 100}}, policy.Forever},
	} {
		if got := c.policy.Total(); got != c.want {
			t.Errorf("%s: the total is %v, want %v", name, got, c.want)
		}
	}
}

func TestLimitsAreEqualHoweverTheyAreWritten(t *testing.T) {
	perSecond := policy.Limit{Rate: 2, Per: time.Second}
	if !perSecond.Equal(policy.Limit{Rate: 120, Per: time.Minute, Burst: 2}) || perSecond.Equal(policy.Limit{Rate: 2, Per: time.Second, Burst: 1}) {
		t.Error("limits are compared by their text")
	}
}
