package directive_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func parsed(t *testing.T, text string) directive.Directive {
	t.Helper()
	d, problems := directive.Parse(text)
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
		var merged directive.Directive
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

// A row whose field is missing or misspelt would be parsed and then ignored.
func TestEveryLiveKeyTakesEffect(t *testing.T) {
	bases := map[directive.Name]string{
		directive.Timeout: "1ms", directive.Hedge: "1ms", directive.Stale: "1m", directive.Fallback: "F", directive.Limit: "1/s per=x",
		directive.Breaker: "per=x slow=1s", directive.Pool: "per=x each=1 queue=1",
	}
	samples := map[directive.Kind]string{directive.Duration: "7s", directive.Count: "7", directive.Share: "7%", directive.Size: "7MiB"}
	for _, spec := range directive.Table {
		for _, key := range spec.Keys {
			if !key.Live || key.Name == "budget" {
				continue
			}
			word := key.Name + "=" + samples[key.Kind]
			if key.Choices != nil {
				word = key.Name + "=" + key.Choices[1]
			}
			setting, problems := directive.ParseSetting(spec.Name, word)
			p, _ := parsed(t, fmt.Sprint(spec.Name, " ", bases[spec.Name])).Policy()
			if problems != nil || setting.Apply(p) != nil || !strings.Contains(directive.Format(p, spec.Name), word) {
				t.Errorf("%s %s gives %s: %v", spec.Name, word, directive.Format(p, spec.Name), problems)
			}
		}
	}
}

func TestDefaultsAreValues(t *testing.T) {
	for _, spec := range directive.Table {
		for _, key := range spec.Keys {
			if key.Default == "" || !key.Live {
				continue
			}
			if _, problems := directive.ParseSetting(spec.Name, key.Name+"="+key.Default); problems != nil {
				t.Errorf("the default of %s %s: %v", spec.Name, key.Name, problems[0])
			}
		}
	}
}

func TestRateKeepsItsPeriod(t *testing.T) {
	for period, want := range map[time.Duration]string{time.Second: "100/s", 15 * time.Second: "100/15s", 10 * time.Minute: "100/10m", time.Hour: "100/h"} {
		p := resilimpl.Policy{Limit: &resilimpl.Limit{Rate: 100, Per: period}}
		if got := directive.Settings(&p, directive.Limit)[0].Text; got != want {
			t.Errorf("100 in %v prints as %s, want %s", period, got, want)
		}
	}
}
