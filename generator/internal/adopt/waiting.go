package adopt

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// This file has init's suspicions about how long a method takes. They come from names and
// comments, so all that follows from one is a timeout that is observed before it is enforced.

// whyItMayWait returns what suggests that a method waits for something to happen, or "".
func (a *adoption) whyItMayWait(s starter) string {
	name := s.fn.Name()
	switch {
	case slices.ContainsFunc(slices.Collect(s.shape.Params().Variables()), saysHowLong):
		return "it may wait for as long as its argument says"
	case waits.MatchString(name), takesNext.MatchString(name) && s.shape.Params().Len() == 1 && len(s.shape.Values) > 0,
		serves.MatchString(name) && s.shape.Covers() == "" && s.takes(shape.Callback, shape.Feed):
		return "by its name, it may wait for something to happen"
	case s.isDescribed():
		return ""
	}
	if phrase := waitingPhrase(a.docOf(s.fn)); phrase != "" {
		return `its comment says "` + phrase + `"`
	}
	return ""
}

// whyItMayBeSlow returns what suggests that a healthy call takes as long as its work is large, or "".
func (a *adoption) whyItMayBeSlow(s starter) string {
	switch {
	case s.isDescribed():
		return ""
	case takesLong.MatchString(a.docOf(s.fn)):
		return "by its comment, it may take minutes"
	case s.shape.Covers() == "open":
		return "" // the data comes after the part that has a timeout
	case movesMuch.MatchString(s.fn.Name()) && !LooksLikeRead(s.fn.Name()):
		return "by its name, it may take as long as its data needs"
	case s.shape.TakesBatch():
		return "it takes a batch, which may be large"
	}
	return ""
}

// isDescribed reports whether a library declares the method, whose description knows better than a name or a comment.
func (s starter) isDescribed() bool {
	return s.fn.Pkg() == nil || library.Declaring(s.fn.Pkg().Path()) != nil
}

var (
	waits = regexp.MustCompile(`^(R?Lock(Context)?|Campaign|Dequeue|(Fetch|Read|Receive|Next)(Message|Msg)s?(With)?(Context|Ctx)?|XRead.*|` +
		`(Watch|Wait|Await|Poll|LongPoll|Blocking)([A-Z].*)?)$`)
	// takesNext is for a method that has only a context, and returns what it took: with a key, Read is an ordinary call.
	takesNext = regexp.MustCompile(`^(Accept|Consume|Next|Read|Reader|Receive|Recv)(With)?(Context|Ctx)?$`)
	serves    = regexp.MustCompile(`^(Consume|Listen|Receive|Run|Serve|Subscribe|Tail)([A-Z]|$)`)
	movesMuch = regexp.MustCompile(`(^|[a-z])(Backup|Batch|Bulk|Download|Dump|Export|Import|Ingest|Migrate|Rebuild|Reindex|Restore|Sync|Transcode|Upload|Vacuum)([A-Z]|$)`)
	waitField = regexp.MustCompile(`(?i)^((Max)?Wait(Time|Timeout)?(Seconds)?|Block|(Long)?Poll(Timeout|Duration))$`)
)

// saysHowLong recognises the parameter of a blocking call: a timeout, or options with a time to wait.
func saysHowLong(param *types.Var) bool {
	t := param.Type()
	if shape.Is(t, "time", "Duration") {
		return param.Name() == "timeout" || waitField.MatchString(param.Name())
	}
	t = gotype.Pointee(t)
	options, ok := t.Underlying().(*types.Struct)
	// Elsewhere than in options, a Timeout may be a setting of the thing that is being created.
	areOptions := strings.HasSuffix(t.String(), "Options") || strings.HasSuffix(t.String(), "Opts")
	return ok && slices.ContainsFunc(slices.Collect(options.Fields()), func(field *types.Var) bool {
		return areOptions && field.Name() == "Timeout" || waitField.MatchString(field.Name()) && (shape.Is(field.Type(), "time", "Duration") || strings.HasSuffix(field.Name(), "Seconds"))
	})
}

var (
	clauseEnd = regexp.MustCompile(`[.;:](\s|$)|, (and|but) `)
	waiting   = regexp.MustCompile(`\b(block|wait)(s|ing)?( \w+)? (until|for|while|forever|indefinitely)\b|\blong[- ]poll\w*|\bblocking (call|query|operation)\b|\bwill block\b`)
	takesLong = regexp.MustCompile(`\b(timeout|(may|can|might|will) take)\b[^.]*\b(minutes|hours|a long time|a while)\b`)
	negated   = regexp.MustCompile(`(\b(not|never|without|nor|no|instead of|rather than|unlike)\b|n't\b|non-)`)
	// Every call waits for its own answer.
	ownAnswer = regexp.MustCompile(`\b(response|reply|replies|responds|answer|ack|acked|acknowledg\w*|confirm\w*|pong)\b`)
)

// waitingPhrase returns the words by which a doc comment, in lower case and on one line, says that its method waits, or "".
func waitingPhrase(doc string) string {
	for _, clause := range clauseEnd.Split(doc, -1) {
		if at := waiting.FindStringIndex(clause); at != nil && !negated.MatchString(clause[:at[0]]) && !ownAnswer.MatchString(clause[at[1]:]) {
			return clause[at[0]:at[1]]
		}
	}
	return ""
}

// docOf returns the doc comment of a method, in lower case and on one line.
// Export data has none, so this reads the file that declares it.
func (a *adoption) docOf(fn *types.Func) string {
	at := a.program.Declaration(fn)
	if a.docs[at.Filename] == nil {
		a.docs[at.Filename] = docsByLine(at.Filename)
	}
	return strings.ToLower(strings.Join(strings.Fields(a.docs[at.Filename][at.Line]), " "))
}

// docsByLine returns the comments of a file's functions and interface methods, by the line of the name.
func docsByLine(path string) map[int]string {
	docs, fset := make(map[int]string), token.NewFileSet()
	file, err := parser.ParseFile(fset, path, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return docs // the name has to do, as it does for a method without a comment
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			docs[fset.Position(node.Name.Pos()).Line] = node.Doc.Text()
			return false
		case *ast.Field:
			docs[fset.Position(node.Pos()).Line] = node.Doc.Text() + node.Comment.Text()
			return false
		}
		return true
	})
	return docs
}
