package annotation_test

import (
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/runtime/directive"
)

func parsed(t *testing.T, text string) annotation.Directive {
	t.Helper()
	d, problems := annotation.Parse(text)
	if problems != nil {
		t.Fatalf("%s: %v", text, problems[0])
	}
	return d
}

func TestPolicies(t *testing.T) {
	const fixed = "failures=50% min=20 window=10s cooldown=30s probes=5 close=60%"
	for layers, want := range map[string]string{
		"retry":                      "attempts=3 backoff=100ms max=1s jitter=50%",
		"retry backoff=2s jitter=0%": "attempts=3 backoff=2s max=2s jitter=0%",
		"retry max=10ms":             "max=10ms is below backoff=100ms",
		"hedge 1m":                   "1m extra=1",
		"breaker":                    "automatic",
		"breaker per=x mode=observe": "automatic keys=10000 mode=observe",
		"breaker min=20":             fixed,
		"breaker slow=1s":            fixed + " slow=1s slowrate=80%",
		"breaker slowrate=5%":        "slowrate= has no effect without slow=",
		"pool":                       "size=100 queue=0 reserve=20%",
		"pool queue=0 wait=0":        "size=100 queue=0 reserve=20%",
		"pool queue=3 adaptive":      "size=100 queue=3 wait=200ms reserve=20% adaptive",
		"pool wait=1s":               "wait= has no effect without queue=",
		"pool per=x":                 "a pool with per= needs each=",
		"pool each=2":                "each= has no effect without per=",
		"limit 120/m":                "120/m burst=2 wait=0s",
		"limit 1/s keys=5":           "keys= has no effect without per=",

		"timeout 1s total=5s detach; timeout covers=all": "1s covers=all detach",
		"timeout 1s detach; timeout off; timeout 2s":     "2s",
		"timeout off; timeout total=1s":                  "timeout has no duration, and none to inherit",
		"retry attempts=5 jitter=0%; retry attempts=2":   "attempts=2 backoff=100ms max=1s jitter=0%",
		"pool size=5 queue=5; pool size=7":               "size=7 queue=0 reserve=20%",
		"retry; retry off":                               "off",
	} {
		var merged annotation.Directive
		for _, layer := range strings.Split(layers, ";") {
			merged = parsed(t, layer).Over(merged)
		}
		p, problem := merged.Policy()
		got := directive.Format(p, merged.Name)
		if problem != nil {
			got = problem.Message
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", layers, got, want)
		}
	}
}
