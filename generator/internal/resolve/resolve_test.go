package resolve

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/fixture"
	"github.com/resilgen/resilgen/runtime/directive"
)

const profiles = `
var ErrGone = context.Canceled

//resil:profile
//resil:timeout 300ms total=1s
//resil:retry attempts=2
//resil:breaker
//resil:method Watch* timeout off
//resil:expect ErrGone
type Internal interface{}

//resil:profile
//resil:timeout 5s
type Slow interface{ Internal }

//resil:profile
//resil:pool size=5
type Pooled interface{ Internal }

//resil:profile
//resil:timeout 2s
//resil:method Watch* timeout 1m
type External interface{}

//resil:profile
//resil:hedge 10ms
type Hedged interface{}

//resil:profile enforce
type Strict interface{ Internal }

type Alias = Internal
`

// Each case is the lines above an interface, what it embeds, and the lines above its method
// Get. It wants Get's timeout and what else it has, or a part of the only error.
func TestClients(t *testing.T) {
	cases := []struct{ above, embeds, method, want string }{
		{"timeout 1s", "", "", "1s"},
		{"timeout 1s total=2s;retry", "", "timeout 3s;idempotent", "3s retry"},
		{"timeout 1s;breaker;method G* breaker off", "", "", "1s"},
		{"breaker", "", "", "there is no timeout"},
		{"timeout 1s", "", "retry", "retried but not idempotent"},
		{"timeout 1s;retry", "", "", "retry applies to idempotent methods alone"},
		{"timeout 1s;method Put* skip", "", "", "matches no method"},

		{"", "policy.Internal", "", "300ms breaker answers"},
		{"", "policy.Alias", "idempotent", "300ms retry breaker answers"},
		{"timeout 2s;breaker off;expect off", "policy.Internal", "", "2s"},
		{"", "policy.Slow;policy.Pooled", "", "5s breaker pool answers"},
		{"", "policy.Pooled;policy.Slow", "", "5s breaker pool answers"},
		{"", "policy.Internal;policy.External", "", "policy.Internal says timeout 300ms total=1s (policy/source.go:5:1), and policy.External says timeout 2s"},
		{"timeout 1s", "policy.Internal;policy.External", "", "1s breaker answers"},
		{"timeout 1s", "policy.Internal;policy.External;Watch(context.Context) error", "", "C.Watch disagree"},
		{"", "policy.Internal;policy.Hedged", "", "policy.Hedged says hedge"},
		{"profile;method Get idempotent", "", "", "a profile cannot declare a method idempotent"},
		{"profile;client name=x", "", "", "a profile cannot give name="},
		{"profile;expect ErrMissing", "", "", "ErrMissing is not declared"},

		{"", "policy.Strict;Watch(context.Context) error", "timeout 100ms;pool", "100ms breaker pool answers"},
		{"", "policy.Strict", "timeout 2s // reports are slow", "2s breaker answers because reports are slow"},
		{"", "policy.Strict", "timeout 2s", "lengthens the timeout from 300ms"},
		{"timeout total=3s", "policy.Strict", "", "lengthens the timeout from total=1s"},
		{"", "policy.Strict", "timeout off", "turns timeout off"},
		{"retry off", "policy.Strict", "idempotent", "turns retry off"},
		{"", "policy.Strict", "idempotent;retry attempts=1", "turns retry off"},
		{"breaker mode=observe", "policy.Strict", "", "keeps the breaker from refusing"},
		{"timeout mode=observe", "policy.Strict", "", "keeps the timeout from cutting"},
		{"", "policy.Strict", "skip", "skips a method"},
	}
	lines := func(list string) (text string) {
		for line := range strings.SplitSeq(list, ";") {
			if line != "" {
				text += "//resil:" + line + "\n"
			}
		}
		return text
	}
	sources := map[string]string{"policy": profiles}
	for i, c := range cases {
		sources[fmt.Sprint("case", i)] = fmt.Sprintf("import %q\n%stype C interface {\n%sGet(context.Context) error\n%s\n}\n",
			fixture.Root+"policy", lines(c.above), lines(c.method), c.embeds)
	}
	clients, findings := Clients(fixture.Load(t, sources))

	got, failed := make(map[string]string), make(map[string][]string)
	for _, client := range clients {
		m := client.Methods[0]
		text := directive.FormatDuration(m.Policy.Timeout.Attempt)
		for _, name := range []directive.Name{directive.Retry, directive.Breaker, directive.Pool} {
			if directive.Has(&m.Policy, name) {
				text += " " + string(name)
			}
		}
		if m.Answers != nil {
			text += " answers"
		}
		for _, e := range m.Exceptions {
			text += " because " + e.Remark
		}
		got[client.Package.Name] = text
	}
	for _, f := range findings.Sorted() {
		name := filepath.Base(filepath.Dir(f.Pos.Filename))
		failed[name] = append(failed[name], f.Message)
	}
	if got["policy"] != "" || failed["policy"] != nil {
		t.Errorf("the profiles gave a client or the errors %q", failed["policy"])
	}
	for i, c := range cases {
		name := fmt.Sprint("case", i)
		if errs := failed[name]; errs == nil && got[name] != c.want || errs != nil && (len(errs) > 1 || !strings.Contains(errs[0], c.want)) {
			t.Errorf("%+v:\ngot %q, with the errors %q", c, got[name], errs)
		}
	}
}

func TestAFallbackForSeveralMethodsKnowsWhichOfThemWrite(t *testing.T) {
	clients, findings := Clients(fixture.Load(t, map[string]string{"p": `
func Queue(context.Context) error { return nil }

//resil:timeout 1s
//resil:method Put,Get fallback Queue on=resil.Rejected
//resil:method Get idempotent
type C interface {
	Put(context.Context) error
	Get(context.Context) error
}`}))
	if findings != nil {
		t.Fatal(findings)
	}
	put, get := clients[0].Methods[0].Policy.Fallback, clients[0].Methods[1].Policy.Fallback
	if !put.Writes || get.Writes {
		t.Errorf("Put writes: %t, and Get writes: %t", put.Writes, get.Writes)
	}
}
