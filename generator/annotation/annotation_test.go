package annotation_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func value(t *rapid.T, key directive.Key) []string {
	n := rapid.IntRange(1, 99).Draw(t, "n")
	word := rapid.StringMatching(`[A-Z][a-z]{9}`)
	if key.Choices != nil {
		word = rapid.SampledFrom(key.Choices)
	}
	switch key.Kind {
	case directive.Duration:
		return []string{fmt.Sprint(n, rapid.SampledFrom([]string{"ms", "s", "m", ".5s"}).Draw(t, "unit"))}
	case directive.Count:
		return []string{fmt.Sprint(n)}
	case directive.Size:
		return []string{fmt.Sprint(n, rapid.SampledFrom([]string{"KiB", "MiB", ".5GB"}).Draw(t, "unit"))}
	case directive.Share:
		return []string{fmt.Sprint(n, "%")}
	case directive.Rate:
		return []string{fmt.Sprint(n, rapid.SampledFrom([]string{"/s", "/m", "/h"}).Draw(t, "unit"))}
	case directive.List:
		return rapid.SliceOfNDistinct(word, 1, 3, rapid.ID).Draw(t, "list")
	default:
		return []string{word.Draw(t, "word")}
	}
}

// TestAsTyped writes each directive cleanly and as a person might, and compares the two.
func TestAsTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := rapid.SampledFrom(annotation.Table[:len(annotation.Table)-1]).Draw(t, "directive")
		pad := func() string { return rapid.SampledFrom([]string{"", " ", "\t", "  ", "\u00a0"}).Draw(t, "space") }
		anyCase := func(word string) string {
			return rapid.SampledFrom([]string{word, strings.ToUpper(word), strings.ToUpper(word[:1]) + word[1:]}).Draw(t, "case")
		}
		clean, typed := string(spec.Name), pad()+anyCase(string(spec.Name))
		if spec.Value != nil {
			items := value(t, *spec.Value)
			clean, typed = clean+" "+strings.Join(items, ","), typed+" "+pad()+strings.Join(items, pad()+","+pad())
		}
		var keys []string
		for _, key := range spec.Keys {
			if key.LiveOnly != nil || key.Name == spec.ValueUnless || rapid.Bool().Draw(t, "omit") {
				continue
			}
			if key.Kind == directive.Flag {
				clean, keys = clean+" "+key.Name, append(keys, anyCase(key.Name))
				continue
			}
			items := value(t, key)
			clean += " " + key.Name + "=" + strings.Join(items, ",")
			keys = append(keys, anyCase(key.Name)+pad()+"="+pad()+strings.Join(items, ","+pad()))
		}
		typed += " " + strings.Join(rapid.Permutation(keys).Draw(t, "order"), " "+pad()) + pad() + "// a = remark, here\r"

		want, problems := annotation.Parse(clean + " // why")
		if problems != nil || want.String() != clean {
			t.Fatalf("%q reads as %q: %v", clean, want, problems)
		}
		got, problems := annotation.Parse(typed)
		if problems != nil || !got.Equal(want) || got.Remark != "a = remark, here" {
			t.Fatalf("%q reads as %q with the remark %q: %v", typed, got, got.Remark, problems)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"timeout 300ms total=1s covers=all detach // remark", `retry attempts=3 on=A, "x/y".B jitter=0% budget=off`,
		"method A,B* limit api 0.5/m burst=1 per=req.ID", "breaker db slow=1s slowrate=5% keys=2 per=x", "pool off", "pool adaptive size=2 each=1 per=k",
		"hedge 5ms extra=2", "allow nested-pool // why", "client name=a.b preset=sql,http", "priority Low", "expect a=b,", "pool size",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, problems := annotation.Parse(text)
		for _, p := range problems {
			if p.Message == "" || p.Fix == "" {
				t.Fatalf("a problem lacks its cause or its fix: %+v", p)
			}
		}
		if problems != nil {
			return
		}
		if again, problems := annotation.Parse(d.String() + " // why"); problems != nil || !again.Equal(d) {
			t.Fatalf("the clean form %q reads as %q: %v", d, again, problems)
		}
		if strings.ContainsAny(d.String()+d.Remark, "\n\r\x00\ufeff") {
			t.Fatalf("%q could break out of a comment", d)
		}
		checkAccepted(t, d)
	})
}

// checkAccepted makes sure that the runtime takes whatever values the parser does.
func checkAccepted(t *testing.T, d annotation.Directive) {
	if annotation.Lookup(d.Name).LiveExample == "" {
		return
	}
	policy, problem := d.Policy()
	if problem != nil {
		return
	}
	if _, err := resilimpl.Register(resil.NewRegistry(), "C", func(m *resilimpl.Method, c *resilimpl.Declaration) {
		*m = c.Method("M", *policy)
	}); err != nil {
		t.Fatalf("%q generates, but its constructor fails: %v", d, err)
	}
}

func TestLiveSettingsSendFactsBackToTheAnnotation(t *testing.T) {
	for _, spec := range annotation.Table {
		if directive.Lookup(spec.Name) != nil || annotation.PlaceOf(spec.Name)&annotation.OnMethod == 0 {
			continue
		}
		err := resilconfig.Apply(resil.NewRegistry(), fmt.Appendf(nil, `clients: {"*": {%s: x}}`, spec.Name))
		if err == nil || !strings.Contains(err.Error(), "change the annotation") {
			t.Errorf("%s gives %v", spec.Name, err)
		}
	}
}
