package adopt

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// This file has init's suspicions about how long a method takes. They come from names and
// comments, so all that follows from one is a timeout that is observed before it is enforced.

// whyItMayWait returns what suggests that a method waits for something to happen, or "".
func (a *adoption) whyItMayWait(m method) string {
	name := m.fn.Name()
	switch {
	case slices.ContainsFunc(slices.Collect(m.shape.Params().Variables()), shape.SaysHowLongToWait):
		return "it may wait for as long as its argument says"
	case shape.LooksLikeWaiting(name), shape.LooksLikeTakingNext(name) && m.shape.Params().Len() == 1 && len(m.shape.Values) > 0,
		shape.LooksLikeServing(name) && m.shape.Covers() == "" && m.takes(shape.Callback, shape.Feed):
		return "by its name, it may wait for something to happen"
	case m.isDescribed():
		return ""
	}
	phrase := shape.WaitingPhrase(a.docOf(m.fn))
	if phrase != "" {
		return `its comment says "` + phrase + `"`
	}
	return ""
}

// whyItMayBeSlow returns what suggests that a healthy call takes as long as its work is large, or "".
func (a *adoption) whyItMayBeSlow(m method) string {
	switch {
	case m.isDescribed():
		return ""
	case shape.SaysItTakesLong(a.docOf(m.fn)):
		return "by its comment, it may take minutes"
	case m.shape.Covers() == "open":
		return "" // the data comes after the part that has a timeout
	case shape.LooksLikeBulkWork(m.fn.Name()):
		return "by its name, it may take as long as its data needs"
	case m.shape.TakesBatch():
		return "it takes a batch, which may be large"
	}
	return ""
}

// isDescribed reports whether a library declares the method, whose description knows better than a name or a comment.
func (m method) isDescribed() bool {
	return m.fn.Pkg() == nil || library.Declaring(m.fn.Pkg().Path()) != nil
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
