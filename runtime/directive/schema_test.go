package directive_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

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
			base := policytest.Of(fmt.Sprint(spec.Name, " ", bases[spec.Name]))
			p := &base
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
		if got := directive.Settings(&p, directive.Limit)[0]; got != want {
			t.Errorf("100 in %v prints as %s, want %s", period, got, want)
		}
	}
}

func TestSettingsChangeOnlyNumbers(t *testing.T) {
	for _, c := range []struct {
		name       directive.Name
		text, want string
	}{
		{directive.Breaker, "mode=Observe min=5", ""},
		{directive.Limit, "burst=5", ""},
		{directive.Retry, "on=io.EOF", "cannot change on"},
		{directive.Timeout, "1s detach", "cannot change detach"},
		{directive.Pool, "other size=1", "cannot change a pool's name"},
		{directive.Fallback, "resil.Zero", "cannot change the value"},
		{directive.Timeout, "", "has no value"},
		{directive.Timeout, "1s" + strings.Repeat(" ", directive.MaxLength), "longer than 64 KiB"},
	} {
		_, problems := directive.ParseSetting(c.name, c.text)
		if got := fmt.Sprint(problems); c.want == "" && problems != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s: %.20q gives %s, want %q", c.name, c.text, got, c.want)
		}
	}
}
