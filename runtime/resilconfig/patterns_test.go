//go:build go1.26

package resilconfig_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func register(t *testing.T, reg *resil.Registry, name string, directives ...string) {
	t.Helper()
	if _, err := resilimpl.Register(reg, name, func(m *resilimpl.Method, d *resilimpl.Declaration) {
		*m = d.Method("Get", policytest.Of(directives...))
	}); err != nil {
		t.Fatal(err)
	}
}

func fleet(t *testing.T) *resil.Registry {
	reg := quietRegistry()
	register(t, reg, "billing.Cards", "timeout 1s", "retry", "pool size=9")
	register(t, reg, "mail/eu", "timeout 1s")
	return reg
}

func TestPatterns(t *testing.T) {
	const cards, mail = "timeout billing.Cards.Get: ", "timeout mail/eu.Get: "
	for document, want := range map[string][]string{
		`"*": {timeout: 2s}`:                                {cards + "2s", mail + "2s"},
		`"*": {retry: "off", hedge: 5ms, pool: each=2}`:     {"retry billing.Cards.Get: off"},
		`"*": {retry: budget=5%}`:                           {"budget billing.Cards: 5%"},
		`"*": {methods: {Put: {timeout: 2s}}}`:              nil,
		`"shop.*": {timeout: 2s}`:                           nil,
		`"billing.*": {timeout: 3s}, "*": {timeout: 2s}`:    {cards + "3s", mail + "2s"},
		`mail/eu: {timeout: 3s}, "mail/e?*": {timeout: 2s}`: {mail + "3s"},

		`billing.Cards: {pool: size=3}, "*": {pool: size=4 queue=1}`: {"pool billing.Cards: size=3 queue=1 wait=200ms reserve=20%"},
		`billing.Cards: {retry: attempts=2}, "*": {retry: "off"}`:    {"retry billing.Cards.Get: attempts=2 backoff=100ms max=1s jitter=50%"},
	} {
		reg := fleet(t)
		if err := resilconfig.Apply(reg, []byte("clients: {"+document+"}")); err != nil {
			t.Errorf("%s: %v", document, err)
		} else if diff := cmp.Diff(want, overrides(reg)); diff != "" {
			t.Errorf("%s:\n%s", document, diff)
		}
	}
}

func TestPatternsThatAreRefused(t *testing.T) {
	for document, want := range map[string]string{
		`"bill*": {timeout: 2s}, "*ards": {timeout: 3s}`: "two patterns match alike",
		`"bill[": {timeout: 2s}`:                         "is not a pattern",
		`"shop.*": {timeout: 2}`:                         "has no unit",
	} {
		if err := resilconfig.Apply(fleet(t), []byte("clients: {"+document+"}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", document, err, want)
		}
	}
}

func TestPatternReachesLaterClients(t *testing.T) {
	reg := quietRegistry()
	register(t, reg, "a", "timeout 1s", "pool db size=9")
	if err := resilconfig.Apply(reg, []byte(`{clients: {"*": {timeout: 2s, pool: size=4}}, pools: {db: size=3}}`)); err != nil {
		t.Fatal(err)
	}
	register(t, reg, "b", "timeout 1s", "pool db size=9")
	register(t, reg, "c", "timeout 1s", "pool size=9")
	want := []string{
		"pool c: size=4 queue=0 reserve=20%", "pool db: size=3 queue=0 reserve=20%",
		"timeout a.Get: 2s", "timeout b.Get: 2s", "timeout c.Get: 2s",
	}
	if diff := cmp.Diff(want, overrides(reg)); diff != "" {
		t.Error(diff)
	}
	if s := reg.Snapshot(); s.Methods[2].Timeout != 2 || s.Pools[0].Size != 4 || s.Pools[1].Size != 3 {
		t.Errorf("in force: %+v and %+v", s.Methods[2], s.Pools)
	}
}

func TestSnapshotShowsARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg, first := fleet(t), time.Now()
		_ = resilconfig.Apply(reg, []byte("clients: {nobody: {timeout: 1s}}"))
		time.Sleep(time.Minute)
		err := resilconfig.Apply(reg, nil)
		if got := reg.Snapshot().SettingsRefused; got == nil || !got.Since.Equal(first) || got.Reason != err.Error() {
			t.Errorf("got %+v, want %q since %v", got, err, first)
		}
		if err := resilconfig.Apply(reg, []byte("{}")); err != nil || reg.Snapshot().SettingsRefused != nil {
			t.Errorf("after good settings: %v, %+v", err, reg.Snapshot().SettingsRefused)
		}
	})
}
