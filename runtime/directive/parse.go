package directive

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Directive is one parsed directive.
type Directive struct {
	Name    Name
	Methods []string // the names and patterns of a method line; Name is then the directive that it gives
	Off     bool
	Label   string           // the name of a breaker, pool or limit
	Value   *Value           // the leading value
	Keys    map[string]Value // by the key in lower case
	Remark  string
}

// MaxLength is the most bytes that one directive may have.
const MaxLength = 64 << 10

var marker = regexp.MustCompile(`^[\s\p{Zs}]*(?i:resil)[\s\p{Zs}]*:`)

// Cut returns the directive in one line of a comment, without the comment's
// own marker, and reports whether the line holds one.
func Cut(line string) (text string, ok bool) {
	found := marker.FindString(line)
	return line[len(found):], found != ""
}

// Parse reads an annotation: the text after "resil:". It returns every problem
// that it finds. Even then Name and Methods are set if they could be read.
func Parse(text string) (Directive, []*Problem) {
	p, words := newParser(text)
	if words == nil {
		return p.Directive, p.problems
	}
	spec := p.lookup(words[0])
	if spec != nil && spec.Name == Method {
		spec, words = p.methodLine(spec, words[1:])
	}
	if spec != nil {
		p.arguments(spec, words[1:])
	}
	return p.Directive, p.problems
}

// ParseSetting reads the value of a live setting for the named directive, such
// as "500ms total=2s" for [Timeout]. It refuses what only an annotation may say.
func ParseSetting(name Name, text string) (Directive, []*Problem) {
	p, words := newParser(string(name) + " " + text)
	if words == nil {
		return p.Directive, p.problems
	}
	p.live = true
	if spec := p.lookup(string(name)); spec != nil && words[0] == string(name) && len(words) > 1 {
		p.arguments(spec, words[1:])
	} else if spec != nil {
		p.report(problemf("write it as in an annotation: "+spec.Usage, "%s has no value", name))
	}
	return p.Directive, p.problems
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

var aroundSeparator = regexp.MustCompile(` ?([=,]) ?`)

func newParser(text string) (*parser, []string) {
	p := &parser{Directive: Directive{Keys: make(map[string]Value)}}
	if len(text) > MaxLength {
		p.report(problemf("split it, or use a pattern", "the directive is longer than %d KiB", MaxLength>>10))
		return p, nil
	}
	text, remark, _ := strings.Cut(text, "//")
	// A remark is shown in generated comments and on terminals, where it must stay one line of text.
	p.Remark = strings.Join(strings.FieldsFunc(remark, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	text = aroundSeparator.ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1")
	if i := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }); i >= 0 {
		p.report(problemf("delete it", "the directive holds the invisible character %U", []rune(text[i:])[0]))
		return p, nil
	}
	if text == "" {
		p.report(problemf("write one, like //resil:timeout 1s", "resil: is not followed by a directive"))
		return p, nil
	}
	return p, strings.Fields(text)
}

func (p *parser) lookup(word string) *Spec {
	if spec := Lookup(Name(strings.ToLower(word))); spec != nil {
		return spec
	}
	if name, value, ok := strings.Cut(word, "="); ok && Lookup(Name(strings.ToLower(name))) != nil {
		p.report(problemf(fmt.Sprintf("write %s %s", name, value), "%s takes no = after its name", name))
		return nil
	}
	var names []string
	for _, spec := range Table {
		names = append(names, string(spec.Name))
	}
	p.report(Unknown(fmt.Sprintf("unknown directive %q", word), word, names, "use "+OneOf(names)))
	return nil
}

// methodLine reads the list of methods, and returns the directive that follows it.
func (p *parser) methodLine(line *Spec, words []string) (*Spec, []string) {
	if len(words) < 2 {
		p.report(problemf("write //resil:method Get,List* timeout 2s", "method needs a list of methods and then a directive"))
		return nil, nil
	}
	methods, problem := line.Value.parse(words[0], words[0])
	if problem != nil {
		p.report(problem)
		return nil, nil
	}
	p.Methods = methods.List
	spec := p.lookup(words[1])
	if spec != nil && spec.Place&OnMethod == 0 {
		p.report(problemf("give it a line of its own", "%s cannot be given to a method", spec.Name))
		return nil, nil
	}
	return spec, words[1:]
}

func (p *parser) arguments(spec *Spec, words []string) {
	p.Name = spec.Name
	for _, word := range words {
		name, text, hasValue := strings.Cut(word, "=")
		key := spec.key(strings.ToLower(name))
		switch {
		case hasValue && strings.Contains(name, ","):
			p.report(problemf("put commas between the items of a list, and spaces between keys", "%s has a stray comma", word))
		case hasValue || key != nil && (key.Kind == Flag || !p.wantsWord(spec)):
			p.keyed(spec, key, name, text, hasValue)
		default:
			p.bare(spec, word)
		}
	}
	if len(p.problems) == 0 {
		p.checkWhole(spec, len(words))
	}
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
		p.report(problemf("remove one", "%s is given twice", key.Name))
	case !p.live && slices.Contains(key.LiveOnly, strings.ToLower(text)):
		p.report(problemf("remove it, and set it in the live settings when it is needed", "%s=%s is not for annotations", key.Name, text))
	case p.live && !key.Live:
		p.report(problemf("change the annotation", "live settings cannot change %s", key.Name))
	case key.Kind == Flag && hasValue:
		p.report(problemf("write "+key.Name+" alone, or leave it out", "%s takes no value", key.Name))
	case key.Kind != Flag && text == "":
		p.report(problemf("write "+key.Name+"=<value>", "%s has no value", key.Name))
	default:
		value, problem := key.parse(text, key.Name+"="+text)
		p.Keys[key.Name] = value
		p.report(problem)
	}
}

func (p *parser) unknownKey(spec *Spec, name string) {
	var known []string
	for _, key := range spec.Keys {
		if key.Live || !p.live {
			known = append(known, key.Name)
		}
	}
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
		p.report(problemf("give only the numbers", "live settings cannot change a %s's name, and %q is no key", spec.Name, word))
	case spec.Named && !numeric && p.Label == "":
		_, problem := (&Key{Kind: Label}).parse(word, shown)
		p.Label = word
		p.report(problem)
	case spec.Value != nil && p.Value == nil && p.live && !spec.Value.Live:
		p.report(problemf("change the annotation", "live settings cannot change the value of %s", spec.Name))
	case spec.Value != nil && p.Value == nil:
		value, problem := spec.Value.parse(word, shown)
		p.Value = &value
		p.report(problem)
	case len(p.problems) > 0: // probably the rest of that mistake, as in "500 ms"
	case numeric && spec.Value == nil && len(spec.Keys) > 0:
		p.report(problemf(fmt.Sprintf("write %s=%s", spec.Keys[0].Name, word), "%s: the number needs a key", shown))
	default:
		var known []string
		for _, key := range spec.Keys {
			known = append(known, key.Name)
		}
		p.report(Unknown(fmt.Sprintf("%s does not take %q", spec.Name, word), word, known,
			"write "+spec.Usage+", with commas in a list and // before a remark"))
	}
}

func (p *parser) checkWhole(spec *Spec, words int) {
	// A method's timeout may inherit its D, and a named limit its rate.
	optional := p.live || spec.Name == Timeout && len(p.Keys) > 0 || p.Label != "" && len(p.Keys) == len(p.only("per"))
	switch {
	case p.Off && !spec.MayBeOff:
		p.report(problemf("remove the directive", "%s cannot be off", spec.Name))
	case p.Off && words > 1:
		p.report(problemf("write "+string(spec.Name)+" off alone", "%s is off, so nothing else on the line could have an effect", spec.Name))
	case !p.Off && spec.Value != nil && p.Value == nil && !optional:
		p.report(problemf("write //resil:"+spec.Usage, "%s needs a value", spec.Name))
	case spec.Name == Allow && p.Remark == "":
		p.report(problemf("add // and the reason after the list", "allow needs a reason"))
	case spec.Name == Unguarded && p.Remark == "":
		p.report(problemf("write //resil:"+spec.Usage, "unguarded needs a reason"))
	}
}

func (d Directive) only(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !d.Has(name) })
}

// Has reports whether the directive gives a key.
func (d Directive) Has(key string) bool {
	_, ok := d.Keys[key]
	return ok
}

// GivesNumbers reports whether a breaker, pool or limit says more than its name and per=.
func (d Directive) GivesNumbers() bool { return d.Value != nil || len(d.Keys) > len(d.only("per")) }

// String returns the directive in its clean form, without the methods of a
// method line and without the remark.
func (d Directive) String() string {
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
	for _, key := range Lookup(d.Name).Keys {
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
