//go:build go1.26

package resilconfig_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func client(settings string) string { return "clients: {shop.Inventory: {" + settings + "}}" }
func method(name, settings string) string {
	return client("methods: {" + name + ": {" + settings + "}}")
}

const breakerRest = " min=20 window=10s cooldown=30s probes=5 close=60%"

var accepted = []struct {
	name, document string
	want           []string
}{
	{"a client's timeout leaves own durations and totals", client("timeout: 500ms total=4s"), []string{
		"fallback shop.Inventory.Stock: timeout=500ms",
		"timeout shop.Inventory.List: 500ms total=3s",
		"timeout shop.Inventory.Search: 500ms total=4s",
		"timeout shop.Inventory.Stock: 500ms total=4s",
	}},
	{"a method's timeout drops the client's total", client("timeout: total=4s, methods: {Search: {timeout: 5s}}"), []string{
		"timeout shop.Inventory.Search: 5s",
		"timeout shop.Inventory.Stock: 200ms total=4s",
	}},
	{"a method's timeout keeps its own total", method("Reserve", "timeout: 1s"), []string{"timeout shop.Inventory.Reserve: 1s total=2s"}},
	{"only the end result has to be consistent", client("timeout: 2s, methods: {Stock: {timeout: 200ms}, Search: {timeout: total=9s}}"), []string{
		"timeout shop.Inventory.List: 2s total=3s",
		"timeout shop.Inventory.Search: 2s total=9s",
		"timeout shop.Inventory.Stock: 200ms",
	}},
	{"a client's retry leaves own keys", client("retry: attempts=2 jitter=0% budget=off"), []string{
		"budget shop.Inventory: off",
		"retry shop.Inventory.Reserve: attempts=5 backoff=100ms max=1s jitter=0%",
		"retry shop.Inventory.Stock: attempts=2 backoff=100ms max=1s jitter=0%",
	}},
	{"a method's retry layers on the client's", client("retry: backoff=5ms, methods: {Reserve: {retry: attempts=2}, Stock: {retry: off}}"), []string{
		"retry shop.Inventory.Reserve: attempts=2 backoff=5ms max=1s jitter=50%",
		"retry shop.Inventory.Stock: off",
	}},
	{"retry off reaches own retries", client("retry: off"), []string{"retry shop.Inventory.Reserve: off", "retry shop.Inventory.Stock: off"}},
	{"a method keeps its retry", client("retry: off, methods: {Stock: {retry: attempts=3}}"), []string{"retry shop.Inventory.Reserve: off"}},
	{"the budget alone", client("retry: budget=5%"), []string{"budget shop.Inventory: 5%"}},
	{"off where there is none", method("Charge", "retry: off, limit: off, hedge: off"), nil},
	{"hedge", method("Search", "hedge: extra=2"), []string{"hedge shop.Inventory.Search: 50ms extra=2"}},
	{"hedge off", method("Search", "hedge: off"), []string{"hedge shop.Inventory.Search: off"}},
	{"fallback", method("Stock", "fallback: timeout=20ms"), []string{"fallback shop.Inventory.Stock: timeout=20ms"}},
	{"a client's breaker leaves own breakers", client("breaker: failures=60%"), []string{"breaker shop.Inventory: failures=60%" + breakerRest}},
	{"an own breaker", method("Charge", "breaker: mode=observe"), []string{"breaker shop.Inventory.Charge: failures=50%" + breakerRest + " mode=observe"}},
	{"a client's breaker off, but for one method", client("breaker: off, methods: {Stock: {breaker: min=20}}"), []string{
		"breaker shop.Inventory.Export: off", "breaker shop.Inventory.List: off", "breaker shop.Inventory.Reserve: off", "breaker shop.Inventory.Search: off",
	}},
	{"a method's breaker off", method("Stock", "breaker: off"), []string{"breaker shop.Inventory.Stock: off"}},
	{"off by name", "limits: {mail: off}\nbreakers: {shop.Inventory.Charge: OFF}", []string{"breaker shop.Inventory.Charge: off", "limit shop.Mail.Send: off"}},
	{"keyed and adaptive units", "limits: {shop.Inventory.Search: 600/m keys=50}\npools: {shop.Inventory.List: size=16 each=4}", []string{
		"limit shop.Inventory.Search: 600/m burst=10 wait=0s keys=50",
		"pool shop.Inventory.List: size=16 queue=0 reserve=0% adaptive each=4",
	}},
	{"places that agree about a pool", client("pool: size=50 wait=1s") + "\npools: {inventory: size=50 queue=5}", []string{"pool inventory: size=50 queue=5 wait=1s reserve=20%"}},
	{"anchors and merges", client("methods: {Stock: &calm {retry: off, breaker: off}, Reserve: {<<: *calm, retry: attempts=5}, List: {<<: [*calm, *calm]}}"), []string{
		"breaker shop.Inventory.List: off", "breaker shop.Inventory.Reserve: off", "breaker shop.Inventory.Stock: off", "retry shop.Inventory.Stock: off",
	}},
	{"a mapping that merges itself", "pools: &p {<<: *p}", nil},
	{"nothing", "{}", nil},
}

func TestAccepted(t *testing.T) {
	for _, tt := range accepted {
		t.Run(tt.name, func(t *testing.T) {
			reg, _ := newRegistry(t)
			// None of this may be left afterwards.
			mustApply(t, reg, "clients: {shop.Mail: {timeout: 9s, limit: 1/s}}")
			mustApply(t, reg, tt.document)
			if diff := cmp.Diff(tt.want, overrides(reg)); diff != "" {
				t.Errorf("overrides (-want +got):\n%s", diff)
			}
		})
	}
}

func mustApply(t *testing.T, reg *resil.Registry, document string) {
	t.Helper()
	if err := resilconfig.Apply(reg, []byte(document)); err != nil {
		t.Fatal(err)
	}
}

const stock = "clients:\n  shop.Inventory:\n    methods:\n      Stock:\n        "

var refusedDocuments = []struct{ document, want string }{
	{"", "line 1: the settings are empty: write {} to clear all overrides"},
	{"\uFEFF# nothing\r\n\r\n", "line 1: the settings are empty: write {} to clear all overrides"},
	{"---\nnull\n", "line 1: the settings are empty: write {} to clear all overrides"},
	{"{}\n---\n{}", "line 2: a second document starts here: merge the two, and remove the ---"},
	{"clients:\n", "line 1: clients has nothing under it: indent its settings beneath it, or remove the line"},
	{"clie", `line 1: the document is the single value "clie": write name: value lines, with a space after each colon`},
	{"pools:\n  - inventory: size=1", "line 1: pools is a list: write name: value lines, without dashes"},
	{"pools:\n  [a]: size=1", "line 2: the key is a list or a mapping: write a plain name"},
	{"pools:\n\tinventory: size=1", "line 2: not valid YAML (found character that cannot start any token while scanning for the next token): indent with spaces, not tabs"},
	{"pools:\n  inventory: \"size=1\n\n\n", "line 2: not valid YAML (found unexpected end of stream while scanning a quoted scalar): check the indentation, the colons and the quotes"},
	{"{}\n# caf\xe9 au lait\n", "line 2: not valid YAML (invalid trailing UTF-8 octet (value: 32)): save the file as UTF-8 text"},
	{"pools:\n  inventory: size=1\n  inventory: size=2", `line 3: "inventory" is given twice, first on line 2: merge the two`},
	{"pools: {}\nPools: {}", `line 2: "pools" is given twice, first on line 1: merge the two`},
	{"client: {}", `line 1: the document has no key "client": did you mean clients?`},
	{"clients:\n  shop.Inventroy: {}", `line 2: no client is named "shop.Inventroy": did you mean shop.Inventory?`},
	{"limits:\n  payments: 1/s", `line 2: no limit is named "payments": use mail or shop.Inventory.Search`},
	{method("stock", ""), `line 1: no guarded method is named "stock": did you mean Stock?`},
	{stock + "timout: 1s", `line 5: Stock has no key "timout": did you mean timeout?`},
	{stock + "retry: atempts=2", `line 5: retry has no key "atempts": did you mean attempts?`},
	{stock + "timeout: 500", "line 5: timeout 500 has no unit: write 500ms or 500s"},
	{stock + "timeout:", "line 5: timeout has no value: remove the line, or give a value like 500ms total=2s"},
	{stock + "retry:\n          attempts: 2", "line 5: retry is a list or a mapping: write it on one line as in an annotation, like attempts=2"},
	{stock + "retry: false", `line 5: retry is false: write "off", in quotes: some YAML tools turn a bare off into false`},
	{stock + "idempotent: true", "line 5: live settings cannot change idempotent: change the annotation"},
	{stock + "retry: on=io.EOF", "line 5: live settings cannot change on: change the annotation"},
	{stock + "timeout: off", "line 5: live settings cannot turn a timeout off: change its values, or the annotation"},
	{stock + "fallback: off", "line 5: live settings cannot turn a fallback off: change its values, or the annotation"},
	{"pools: {inventory: off}", "line 1: live settings cannot turn a pool off: change its values, or the annotation"},
	{stock + "retry: budget=5%", "line 5: budget= belongs to the client, which has one retry budget: move it to the client's retry"},
	{stock + "hedge: 5ms", "line 5: shop.Inventory.Stock has no hedge, and live settings cannot add one: change the annotations"},
	{method("Charge", "retry: attempts=2"), "line 1: shop.Inventory.Charge has no retry, and live settings cannot add one: change the annotations"},
	{method("Export", "timeout: 1s"), "line 1: shop.Inventory.Export has no timeout, and live settings cannot add one: change the annotations"},
	{"clients: {shop.Mail: {retry: off}}", "line 1: no method of shop.Mail has a retry, and live settings cannot add one: remove it, or change the annotations"},
	{"clients: {shop.Mail: {retry: budget=1%}}", "line 1: budget= has no effect: no method of shop.Mail has a retry or a hedge: remove it"},
	{client("hedge: 10ms"), "line 1: hedge reaches no method of shop.Inventory, because each has its own: set it for each method"},
	{client("limit: off"), "line 1: limit reaches no method of shop.Inventory, because each has its own: set it for each method"},
	{stock + "retry: attempts=101\n        timeout: 1s", "line 5: attempts=101 is out of range: use at most 100"},
	{stock + "retry: attempts=2\n        timeout: 10ms total=50ms", "line 6: shop.Inventory.Stock: backoff=100ms leaves no time for a retry within total=50ms: lower backoff or raise total"},
	{"\n" + client("timeout: 40ms"), "line 2: shop.Inventory.Search: hedge 50ms would never start: the attempt's timeout is 40ms: hedge earlier, at about the P95 latency"},
	{"pools:\n  shop.Inventory.List: size=1", "line 2: pool shop.Inventory.List: each=2 is more than the pool holds, 1: lower each, or one key can take the whole pool"},
	{"pools: {inventory: size=5}\nclients: {shop.Mail: {pool: size=6}}", `line 2: pool inventory is set to "size=6" here, but to "size=5" on line 1: they are the same pool, so set it in one place`},
	{"limits: {mail: off}\nclients: {shop.Mail: {limit: 5/s}}", `line 2: limit mail is set to "5/s" here, but to "off" on line 1: they are the same limit, so set it in one place`},
	{"limits: {mail: 5/s}\nclients: {shop.Mail: {limit: off}}", "line 1: limit mail has settings here, but is off for all its methods under clients: remove one of the two"},
	{"pools: {inventory: size=0}\nlimits: {mail: 5}", "line 1: size=0 is out of range: use a number above zero\nline 2: limit 5 has no unit: write 5/s, 5/m or 5/h"},
}

func TestRefused(t *testing.T) {
	reg, _ := newRegistry(t)
	mustApply(t, reg, "pools: {inventory: size=7}")
	good := overrides(reg)
	for _, tt := range refusedDocuments {
		err := resilconfig.Apply(reg, []byte(tt.document))
		if _, ok := errors.AsType[*resilconfig.Error](err); !ok || err.Error() != tt.want {
			t.Errorf("%q\n got %v\nwant %s", tt.document, err, tt.want)
		}
		if diff := cmp.Diff(good, overrides(reg)); diff != "" {
			t.Fatalf("%q changed the settings:\n%s", tt.document, diff)
		}
	}
}

const clean = `clients:
  shop.Inventory:
    timeout: 500ms total=2s
    breaker: failures=60%
    methods:
      Stock:
        retry: off
pools:
  inventory: size=50 queue=5
`

func TestAsPeopleSaveIt(t *testing.T) {
	reg, _ := newRegistry(t)
	mustApply(t, reg, clean)
	want := overrides(reg)
	if len(want) != 7 {
		t.Fatalf("the clean file gives %q", want)
	}
	wide := func(order binary.AppendByteOrder) (data []byte) {
		for _, unit := range utf16.Encode([]rune("\uFEFF" + clean)) {
			data = order.AppendUint16(data, unit)
		}
		return data
	}
	for name, document := range map[string]string{
		"Notepad":          "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", "\r\n"),
		"UTF-16LE":         string(wide(binary.LittleEndian)),
		"UTF-16BE":         string(wide(binary.BigEndian)),
		"quoted":           strings.NewReplacer("off", `"off"`, "failures=60%", "'failures=60%'", "shop.Inventory", `"shop.Inventory"`).Replace(clean),
		"markers":          "---\n" + clean + "---\n",
		"comments":         "# incident\n" + strings.ReplaceAll(clean, "\n", " \t# why\n\n"),
		"case and spacing": strings.NewReplacer("timeout: ", "Timeout :\t", "=", " = ", "off", "Off").Replace(clean),
		"folded":           strings.Replace(clean, "size=50 ", ">\n    size=50\n    ", 1),
		"JSON with tabs": "{\n\t\"clients\": {\"shop.Inventory\":{\"timeout\":\"500ms total=2s\",\"breaker\":\"failures=60%\",\n" +
			"\t\t\"methods\": {\"Stock\": {\"retry\": \"off\"}}}},\n\t\"pools\": {\"inventory\": \"size=50 queue=5\"}\n}",
	} {
		t.Run(name, func(t *testing.T) {
			reg, _ := newRegistry(t)
			mustApply(t, reg, document)
			if diff := cmp.Diff(want, overrides(reg)); diff != "" {
				t.Errorf("(-clean +got):\n%s", diff)
			}
		})
	}
}

func TestSizeLimit(t *testing.T) {
	reg, _ := newRegistry(t)
	largest := "{}" + strings.Repeat("\n", resilconfig.MaxSize-2)
	mustApply(t, reg, largest)
	if err := resilconfig.Apply(reg, []byte(largest+"\n")); err == nil || !strings.Contains(err.Error(), "larger than 1 MiB") {
		t.Errorf("one byte more: %v", err)
	}
}

func TestAliasesDoNotMultiplyTheWork(t *testing.T) {
	reg, _ := newRegistry(t)
	// Taken literally, this merges 2⁶⁰ mappings.
	doubling := "&a0 {inventory: size=3}"
	for i := 1; i <= 60; i++ {
		doubling += fmt.Sprintf(", &a%d {<<: [*a%d, *a%[2]d]}", i, i-1)
	}
	mustApply(t, reg, "pools: {<<: ["+doubling+"]}")
	if size := reg.Snapshot().Pools[0].Size; size != 3 {
		t.Errorf("size = %d, want 3", size)
	}

	repeated := `pools: {<<: [{inventory: &long "size=3` + strings.Repeat(" ", 60_000) + `"}` + strings.Repeat(", {inventory: *long}", 1000) + "]}"
	if err := resilconfig.Apply(reg, []byte(repeated)); err == nil || err.Error() != "line 1: aliases expand the settings beyond 4 MiB: use fewer aliases" {
		t.Errorf("got %v", err)
	}
}

func TestTheWrongFileGivesAShortError(t *testing.T) {
	reg, _ := newRegistry(t)
	var document strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&document, "%s%d: 1\n", strings.Repeat("é", 400), i)
	}
	err := resilconfig.Apply(reg, []byte(document.String()))
	if err == nil || len(err.Error()) > 10_000 {
		t.Errorf("got %.200v", err)
	}
}

func TestStateSurvives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg, inventory := newRegistry(t)
		hang := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		timed := func() time.Duration {
			start := time.Now()
			_ = resilimpl.Do(t.Context(), inventory.charge, hang)
			return time.Since(start)
		}
		inFlight := make(chan time.Duration)
		go func() { inFlight <- timed() }()
		synctest.Wait()
		mustApply(t, reg, method("Charge", "timeout: 1s, breaker: min=2"))
		if after, before := timed(), <-inFlight; before != 2*time.Second || after != time.Second {
			t.Errorf("the call in flight took %v and the next %v, want 2s and 1s", before, after)
		}
		timed()
		mustApply(t, reg, "{}")
		if err := resilimpl.Do(t.Context(), inventory.charge, hang); !errors.Is(err, resil.ErrOpen) {
			t.Errorf("the open breaker did not outlast the settings: %v", err)
		}
	})
}

func FuzzApply(f *testing.F) {
	f.Add(clean)
	for _, tt := range accepted {
		f.Add(tt.document)
	}
	for _, tt := range refusedDocuments {
		f.Add(tt.document)
	}
	f.Fuzz(func(t *testing.T, document string) {
		reg, _ := newRegistry(t)
		mustApply(t, reg, "pools: {inventory: size=7}")
		before := overrides(reg)
		err := resilconfig.Apply(reg, []byte(document))
		if err == nil {
			fresh, _ := newRegistry(t)
			mustApply(t, fresh, document)
			before = overrides(fresh)
		} else if refusal, ok := errors.AsType[*resilconfig.Error](err); !ok || refusal.Line < 1 || refusal.Line > len(document)+2 || refusal.Fix == "" {
			t.Errorf("the refusal lacks its line or its fix: %v", err)
		}
		if diff := cmp.Diff(before, overrides(reg)); diff != "" {
			t.Errorf("after the error %v, overrides (-want +got):\n%s", err, diff)
		}
	})
}
