package directive

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Directive is one parsed directive.
type Directive struct {
	Name  Name
	Off   bool
	Label string           // the name of a breaker, pool or limit
	Value *Value           // the leading value
	Keys  map[string]Value // by the key in lower case
}

// MaxLength is the most bytes that one directive may have.
const MaxLength = 64 << 10

var aroundSeparator = regexp.MustCompile(` ?([=,]) ?`)

// Words splits a directive, however it is spaced, and leaves out its remark.
func Words(text string) ([]string, *Problem) {
	if len(text) > MaxLength {
		return nil, Problemf("split it, or use a pattern", "the directive is longer than %d KiB", MaxLength>>10)
	}
	text, _, _ = strings.Cut(text, "//")
	text = aroundSeparator.ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1")
	if i := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }); i >= 0 {
		return nil, Problemf("delete it", "the directive holds the invisible character %U", []rune(text[i:])[0])
	}
	return strings.Fields(text), nil
}

// Parse reads the words that follow the directive's name in an annotation. It returns every problem that it finds.
func (s *Spec) Parse(words []string) (Directive, []*Problem) { return s.parse(words, false) }

// ParseSetting reads the value of a live setting for the named policy, such
// as "500ms total=2s" for [Timeout]. It refuses what only an annotation may say.
func ParseSetting(name Name, text string) (Directive, []*Problem) {
	words, problem := Words(text)
	if len(words) == 0 {
		return Directive{}, []*Problem{cmp.Or(problem, Problemf("write it as in an annotation: "+Lookup(name).Usage, "%s has no value", name))}
	}
	return Lookup(name).parse(words, true)
}

type parser struct {
	Directive
	live     bool
	problems []*Problem
}

func (p *parser) report(problem *Problem) {
	if problem != nil {
		p.problems = append(p.problems, problem)
	}
}

func (s *Spec) parse(words []string, live bool) (Directive, []*Problem) {
	p := &parser{Directive: Directive{Name: s.Name, Keys: make(map[string]Value)}, live: live}
	for _, word := range words {
		name, text, hasValue := strings.Cut(word, "=")
		key := s.Key(strings.ToLower(name))
		switch {
		case hasValue && strings.Contains(name, ","):
			p.report(Problemf("put commas between the items of a list, and spaces between keys", "%s has a stray comma", word))
		case hasValue || key != nil && (key.Kind == Flag || !p.wantsWord(s)):
			p.keyed(s, key, name, text, hasValue)
		default:
			p.bare(s, word)
		}
	}
	if len(p.problems) == 0 {
		p.checkWhole(s, len(words))
	}
	return p.Directive, p.problems
}

// wantsWord reports whether the next bare word is a name or a value, even if it is spelt like a key.
func (p *parser) wantsWord(spec *Spec) bool {
	return len(p.Keys) == 0 && p.Value == nil && (spec.Named && p.Label == "" || spec.Value != nil && spec.Value.Kind == List)
}

func (p *parser) keyed(spec *Spec, key *Key, name, text string, hasValue bool) {
	if key == nil {
		p.unknownKey(spec, name)
		return
	}
	_, repeated := p.Keys[key.Name]
	switch {
	case repeated:
		p.report(Problemf("remove one", "%s is given twice", key.Name))
	case !p.live && slices.Contains(key.LiveOnly, strings.ToLower(text)):
		p.report(Problemf("remove it, and set it in the live settings when it is needed", "%s=%s is not for annotations", key.Name, text))
	case p.live && !key.Live:
		p.report(Problemf("change the annotation", "live settings cannot change %s", key.Name))
	case key.Kind == Flag && hasValue:
		p.report(Problemf("write "+key.Name+" alone, or leave it out", "%s takes no value", key.Name))
	case key.Kind != Flag && text == "":
		p.report(Problemf("write "+key.Name+"=<value>", "%s has no value", key.Name))
	default:
		value, problem := key.Parse(text, key.Name+"="+text)
		p.Keys[key.Name] = value
		p.report(problem)
	}
}

// knownKeys returns the names of the keys that may be given here.
func (p *parser) knownKeys(spec *Spec) (known []string) {
	for _, key := range spec.Keys {
		if key.Live || !p.live {
			known = append(known, key.Name)
		}
	}
	return known
}

func (p *parser) unknownKey(spec *Spec, name string) {
	known := p.knownKeys(spec)
	otherwise := "write " + spec.Usage
	if len(known) > 0 {
		otherwise = "use " + OneOf(known)
	}
	p.report(Unknown(fmt.Sprintf("%s has no key %q", spec.Name, name), name, known, otherwise))
}

func (p *parser) bare(spec *Spec, word string) {
	first := []rune(word)[0]
	numeric := unicode.IsDigit(first) || strings.ContainsRune("+-.", first)
	shown := string(spec.Name) + " " + word
	switch {
	case strings.EqualFold(word, "off") && !p.Off:
		p.Off = true
	case spec.Named && !numeric && p.Label == "" && p.live:
		p.report(Problemf("give only the numbers", "live settings cannot change a %s's name, and %q is no key", spec.Name, word))
	case spec.Named && !numeric && p.Label == "":
		_, problem := (&Key{Kind: Label}).Parse(word, shown)
		p.Label = word
		p.report(problem)
	case spec.Value != nil && p.Value == nil && p.live && !spec.Value.Live:
		p.report(Problemf("change the annotation", "live settings cannot change the value of %s", spec.Name))
	case spec.Value != nil && p.Value == nil:
		value, problem := spec.Value.Parse(word, shown)
		p.Value = &value
		p.report(problem)
	case len(p.problems) > 0: // probably the rest of that mistake, as in "500 ms"
	case numeric && spec.Value == nil && len(spec.Keys) > 0:
		p.report(Problemf(fmt.Sprintf("write %s=%s", spec.Keys[0].Name, word), "%s: the number needs a key", shown))
	default:
		p.report(Unknown(fmt.Sprintf("%s does not take %q", spec.Name, word), word, p.knownKeys(spec),
			"write "+spec.Usage+", with commas in a list and // before a remark"))
	}
}

func (p *parser) checkWhole(spec *Spec, words int) {
	// A method's timeout may inherit its D, and a named limit its rate.
	optional := p.live || spec.Name == Timeout && len(p.Keys) > 0 || p.Label != "" && !p.GivesNumbers() ||
		spec.ValueOptional || p.Has(spec.ValueUnless)
	if p.Has(spec.ValueUnless) && p.Value != nil && p.Label == "" {
		// Beside a value the flag would mean nothing, so that word is the name.
		p.Label = spec.ValueUnless
		delete(p.Keys, spec.ValueUnless)
	}
	switch {
	case p.Off && !spec.MayBeOff:
		p.report(Problemf("remove the directive", "%s cannot be off", spec.Name))
	case p.Off && words > 1:
		p.report(Problemf("write "+string(spec.Name)+" off alone", "%s is off, so nothing else on the line could have an effect", spec.Name))
	case !p.Off && spec.Value != nil && p.Value == nil && !optional:
		p.report(Problemf("write //resil:"+spec.Usage, "%s needs a value", spec.Name))
	}
}

// Has reports whether the directive gives a key.
func (d Directive) Has(key string) bool {
	_, ok := d.Keys[key]
	return ok
}

// GivesNumbers reports whether a breaker, pool or limit says more than its name and per=.
func (d Directive) GivesNumbers() bool {
	return d.Value != nil || len(d.Keys) > 1 || len(d.Keys) == 1 && !d.Has("per")
}

// Write returns d, which is this directive, in its clean form.
func (s *Spec) Write(d Directive) string {
	words := []string{string(d.Name)}
	if d.Off {
		words = append(words, "off")
	}
	if d.Label != "" {
		words = append(words, d.Label)
	}
	if d.Value != nil {
		words = append(words, d.Value.Text)
	}
	for _, key := range s.Keys {
		switch value, ok := d.Keys[key.Name]; {
		case ok && key.Kind == Flag:
			words = append(words, key.Name)
		case ok:
			words = append(words, key.Name+"="+value.Text)
		}
	}
	return strings.Join(words, " ")
}

// Equal reports whether two directives say the same, however they are written.
func (d Directive) Equal(other Directive) bool {
	sameValue := d.Value == nil && other.Value == nil || d.Value != nil && other.Value != nil && d.Value.equal(*other.Value)
	return d.Name == other.Name && d.Off == other.Off && d.Label == other.Label && sameValue &&
		maps.EqualFunc(d.Keys, other.Keys, Value.equal)
}

func (v Value) equal(other Value) bool {
	if v.Duration != 0 || v.Count != 0 || v.Share != 0 || v.List != nil {
		return v.Duration == other.Duration && v.Count == other.Count && v.Share == other.Share &&
			v.Rate == other.Rate && slices.Equal(v.List, other.List)
	}
	return v.Text == other.Text
}
