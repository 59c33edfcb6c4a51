package library

import (
	"errors"
	"fmt"
	goparser "go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// header is one kind of line above a description's directives.
type header struct {
	// usage has a word for each argument. One in brackets is optional, and TEXT takes the rest of the line.
	usage string
	// builtIn marks a line that is for the manual, or names the runtime's code. A team's own description gets that code through like.
	builtIn bool
	read    func(l *Library, args []string) error
}

var headers = map[string]header{
	"title":       {usage: "TEXT", read: func(l *Library, args []string) error { l.Title = args[0]; return nil }},
	"wrap":        {usage: "TEXT", builtIn: true, read: func(l *Library, args []string) error { l.Wrap = args[0]; return nil }},
	"unseen":      {usage: "TEXT", read: func(l *Library, args []string) error { l.Unseen = args[0]; return nil }},
	"package":     {usage: "QUALIFIER PATH [FORMER]", read: func(l *Library, args []string) error { return l.addPackage(args, true) }},
	"import":      {usage: "QUALIFIER PATH [FORMER]", read: func(l *Library, args []string) error { return l.addPackage(args, false) }},
	"types":       {usage: "Q.T,…", read: func(l *Library, args []string) error { return addPatterns(&l.types, args[0]) }},
	"generated":   {read: func(l *Library, _ []string) error { l.generated = true; return nil }},
	"database":    {read: func(l *Library, _ []string) error { l.database = true; return nil }},
	"like":        {usage: "NAME", read: func(l *Library, args []string) error { l.like = append(l.like, args[0]); return nil }},
	"usual":       {usage: "ERROR,…", read: func(l *Library, args []string) error { l.Usual = strings.Split(args[0], ","); return nil }},
	"adapter":     {usage: "PACKAGE", builtIn: true, read: func(l *Library, args []string) error { l.Adapter = args[0]; return nil }},
	"check":       {usage: "PACKAGE.FUNC", builtIn: true, read: func(l *Library, args []string) error { l.Check = args[0]; return nil }},
	"transaction": {usage: "PACKAGE.FUNC", builtIn: true, read: func(l *Library, args []string) error { l.InTransaction = args[0]; return nil }},
	"owntimeout":  {usage: "QUALIFIER,… TEXT", read: (*Library).readOwnTimeout},
	"waits":       {usage: "Q.T TEXT", read: func(l *Library, args []string) error { l.waits[args[0]] = args[1]; return nil }},
	"asks":        {usage: "Q.T NAME,…", read: func(l *Library, args []string) error { l.asksFor[args[0]] = strings.Split(args[1], ","); return nil }},
	"inspects":    {usage: "Q.T METHOD TEXT", read: (*Library).readInspects},
	"unwrapped":   {usage: "Q.F,… NAME,…", read: (*Library).readUnwrapped},
	"miss":        {usage: "NAME", read: func(l *Library, args []string) error { l.miss = args[0]; return nil }},
	"nodeadline":  {read: func(l *Library, _ []string) error { l.NoDeadline = true; return nil }},
	"eager":       {usage: "QUALIFIER,…", read: func(l *Library, args []string) error { return addPatterns(&l.eager, args[0]) }},
	"bound":       {usage: "Q.T,…", read: func(l *Library, args []string) error { return addPatterns(&l.bound, args[0]) }},
	"consumes":    {usage: "Q.T,…", read: func(l *Library, args []string) error { return addPatterns(&l.consumes, args[0]) }},
	"reads":       {usage: "METHOD,…", read: func(l *Library, args []string) error { return addPatterns(&l.reads, args[0]) }},
	"partial":     {usage: "METHOD,…", read: func(l *Library, args []string) error { return addPatterns(&l.partial, args[0]) }},
	"tokens":      {usage: "FIELD,…", read: func(l *Library, args []string) error { return addPatterns(&l.Tokens, args[0]) }},
	"instead":     {usage: "Q.T,… TEXT", read: (*Library).readInstead},
	"attempts":    {usage: "N TEXT", read: (*Library).readAttempts},
	"timeout":     {usage: "DURATION TEXT", read: (*Library).readTimeout},
	"match":       {usage: "NAME TYPE TEXT", read: (*Library).readMatch},
	"says":        {usage: "NAME TEXT", read: (*Library).readSays},
	"unless":      {usage: "NAME OTHER,…", read: (*Library).readUnless},
	"skip":        {usage: "METHOD,… TEXT", read: (*Library).readSkip},
	"calls":       {usage: "Q.T,… METHOD,… [Q.T]", read: (*Library).readCalls},

	// These are about connections: see seam.go.
	"guard":     {usage: "PACKAGE NAME TEXT", builtIn: true, read: (*Library).readGuard},
	"opens":     {usage: "PATH FUNC,… TEXT", builtIn: true, read: (*Library).readOpens},
	"requests":  {usage: "Q.FUNC,… METHOD,…", builtIn: true, read: ofSeam((*Seam).readRequests)},
	"breaker":   {usage: "TEXT", builtIn: true, read: ofSeam(func(s *Seam, args []string) { s.Breaker += " " + args[0] })},
	"inprocess": {usage: "NAME,…", builtIn: true, read: ofSeam(func(s *Seam, args []string) { s.inProcess = strings.Split(args[0], ",") })},
	"driver":    {usage: "Q.T FUNC,…", builtIn: true, read: func(l *Library, args []string) error { l.drivers[args[0]] = strings.Split(args[1], ","); return nil }},
}

// parser reads one description.
type parser struct {
	*Library
	builtIn  bool
	findings diag.List
}

// parse returns a description, which is of no use if there are findings.
func parse(file, text string, builtIn bool) (*Library, diag.List) {
	p := &parser{builtIn: builtIn, Library: &Library{
		Name: nameOf(file), text: text, Matches: make(map[string]Match),
		instead: make(map[string]string), waits: make(map[string]string), asksFor: make(map[string][]string),
		drivers: make(map[string][]string),
	}}
	if !builtIn {
		p.Path = file
	}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		pos := token.Position{Filename: file, Line: i + 1, Column: 1}
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), "//resil:"); ok {
			p.readDirective(pos, text)
		} else if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(words[0], "#") {
			p.readHeader(pos, words[0], words[1:])
		}
	}
	top := token.Position{Filename: file, Line: 1, Column: 1}
	if !wellNamed.MatchString(p.Name) {
		p.findings.Errorf(top, "name the file with lower-case letters and digits", "%q cannot be the value of preset=", p.Name)
	}
	if p.Title == "" || !slices.ContainsFunc(p.Packages, func(pkg Package) bool { return pkg.Own }) {
		p.findings.Errorf(top, "start it with the lines title TEXT and package QUALIFIER PATH", "the description lacks a title or a package")
	}
	for _, usual := range p.Usual {
		if _, isMatch := p.Matches[usual]; isMatch {
			p.findings.Errorf(top, "name an error that the library declares", "usual names %s, which means nothing outside the description", usual)
		}
	}
	p.checkErrors(top, p.Usual)
	return p.Library, p.findings
}

var wellNamed = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

func (p *parser) readHeader(pos token.Position, key string, args []string) {
	h, ok := headers[key]
	if !ok || h.builtIn && !p.builtIn {
		known := slices.DeleteFunc(slices.Sorted(maps.Keys(headers)), func(key string) bool { return headers[key].builtIn })
		p.findings.Problem(pos, directive.Unknown(fmt.Sprintf("no line of a description starts with %q", key), key, known, "start a comment with #"))
		return
	}
	fix, wanted := strings.TrimSpace("write "+key+" "+h.usage), strings.Fields(h.usage)
	switch last := len(wanted) - 1; {
	case strings.HasSuffix(h.usage, "TEXT") && len(args) > last:
		args = append(args[:last], strings.Join(args[last:], " "))
	case strings.HasSuffix(h.usage, "]") && len(args) == last:
		args = append(args, "")
	}
	if len(args) != len(wanted) {
		p.findings.Errorf(pos, fix, "%s has the wrong number of words", key)
	} else if err := h.read(p.Library, args); err != nil {
		p.findings.Errorf(pos, fix, "%v", err)
	}
}

func (p *parser) readDirective(pos token.Position, text string) {
	d, problems := annotation.Parse(text)
	for _, problem := range problems {
		p.findings.Problem(pos, problem)
	}
	if problems != nil {
		return
	}
	a := &scan.Annotation{Directive: d, Pos: pos}
	p.Annotations = append(p.Annotations, a)
	switch {
	case a.ListsErrors() && a.Value != nil:
		p.checkErrors(pos, a.Value.List)
	case a.Name != directive.Timeout || a.Methods == nil:
		p.findings.Errorf(pos, "put policies in a profile", "a description holds expect, transient and failure, and the timeouts of named methods")
	case a.Remark == "":
		p.findings.Errorf(pos, "end the line with // and the reason", "the timeout has no reason for resilgen init to write")
	}
	if err := addPatterns(new([]string), strings.Join(a.Methods, ",")); err != nil {
		p.findings.Errorf(pos, "use *, ? and […] as a shell does", "%v", err)
	}
}

var status = regexp.MustCompile(`^[3-5](\d\d|xx)$`)

// checkErrors reports the entries that are in no package of the lines above them.
func (p *parser) checkErrors(pos token.Position, entries []string) {
	for _, entry := range entries {
		ref, ok := scan.ParseReference(entry)
		switch {
		case status.MatchString(entry), p.Matches[entry] != Match{}:
		case ok && ref.Path == "" && len(ref.Names) == 2 && (p.lists(ref.Names[0]) || p.builtIn && strings.HasPrefix(entry, "resil")):
		default:
			p.findings.Errorf(pos, "write QUALIFIER.Name, under a package or import line for that qualifier", "%s is in no package of the description", entry)
		}
	}
}

// lists reports whether a package or import line has given this qualifier.
func (l *Library) lists(qualifier string) bool {
	return slices.ContainsFunc(l.Packages, func(p Package) bool { return p.Qualifier == qualifier })
}

func addPatterns(patterns *[]string, list string) error {
	for pattern := range strings.SplitSeq(list, ",") {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%s is a malformed pattern", pattern)
		}
		*patterns = append(*patterns, pattern)
	}
	return nil
}

func (l *Library) addPackage(args []string, own bool) error {
	if !token.IsIdentifier(args[0]) || strings.HasPrefix(args[0], "resil") {
		return fmt.Errorf("%s cannot be a qualifier", args[0])
	}
	l.Packages = append(l.Packages, Package{Qualifier: args[0], Path: args[1], Former: args[2], Own: own})
	return addPatterns(new([]string), args[1]+","+args[2])
}

func (l *Library) readAttempts(args []string) (err error) {
	l.Attempts, l.Unless = Unlimited, args[1]
	if args[0] == "unlimited" {
		return nil
	}
	l.Attempts, err = strconv.Atoi(args[0])
	if err != nil || l.Attempts < 2 {
		return fmt.Errorf("%s is not a number of attempts above one", args[0])
	}
	return nil
}

func (l *Library) readTimeout(args []string) (err error) {
	l.Timeout, err = time.ParseDuration(args[0])
	if err != nil || l.Timeout < time.Second || l.Timeout%time.Second != 0 {
		return fmt.Errorf("%s is not a whole number of seconds, such as 80s", args[0])
	}
	l.WhyTimeout = args[1]
	return nil
}

func (l *Library) readOwnTimeout(args []string) error {
	l.whyOwnTimeout = args[1]
	return addPatterns(&l.ownTimeout, args[0])
}

func (l *Library) readInspects(args []string) error {
	qualifier, name, _ := strings.Cut(args[0], ".")
	if !l.lists(qualifier) {
		return fmt.Errorf("%s is in no package of the description", args[0])
	}
	l.Inspected = append(l.Inspected, Inspection{Qualifier: qualifier, Type: name, Without: args[1], Why: args[2]})
	return nil
}

func (l *Library) readInstead(args []string) error {
	for name := range strings.SplitSeq(args[0], ",") {
		l.instead[name] = args[1]
	}
	return nil
}

func (l *Library) readMatch(args []string) error {
	if ref, ok := scan.ParseReference(args[1]); !ok || ref.Path != "" || len(ref.Names) != 2 || !l.lists(ref.Names[0]) {
		return fmt.Errorf("%s is in no package of the description", args[1])
	}
	test, err := goparser.ParseExpr(args[2])
	if err != nil {
		return fmt.Errorf("%s is no Go expression: %w", args[2], err)
	}
	return l.addMatch(args[0], Match{Type: args[1], Test: types.ExprString(test)}) // which drops a comment
}

func (l *Library) readSays(args []string) error { return l.addMatch(args[0], Match{Text: args[1]}) }

func (l *Library) readUnless(args []string) error {
	var texts []string
	for name := range strings.SplitSeq(args[0]+","+args[1], ",") {
		if l.Matches[name].Text == "" {
			return fmt.Errorf("no says line above has the name %s", name)
		}
		texts = append(texts, l.Matches[name].Text)
	}
	l.Matches[args[0]] = Match{Text: texts[0], Unless: strings.Join(texts[1:], "\n")}
	return nil
}

func (l *Library) addMatch(name string, m Match) error {
	if _, taken := l.Matches[name]; taken || !token.IsIdentifier(name) {
		return fmt.Errorf("%s is taken, or is no name", name)
	}
	l.Matches[name] = m
	return nil
}

func (l *Library) readSkip(args []string) error {
	l.skips = append(l.skips, skip{reason: args[1]})
	return addPatterns(&l.skips[len(l.skips)-1].methods, args[0])
}

func (l *Library) readCalls(args []string) error {
	c := calls{wrap: args[2]}
	if qualifier, _, _ := strings.Cut(c.wrap, "."); c.wrap != "" && c.wrap != "none" && !l.lists(qualifier) {
		return fmt.Errorf("%s is in no package of the description", c.wrap)
	}
	err := errors.Join(addPatterns(&c.on, args[0]), addPatterns(&c.functions, args[1]))
	l.calls = append(l.calls, c)
	return err
}
