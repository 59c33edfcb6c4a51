// Package analyzer offers resilgen's annotation and staleness checks to go vet
// and golangci-lint. The compiler cannot see an edited comment; this can.
//
// It takes one package from the driver, and reports the findings of the generator's own pipeline as
// diagnostics, so the two cannot disagree. It changes no file, and loads nothing for a package that
// has neither annotations nor output.
package analyzer

import (
	"cmp"
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/pipeline"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// Analyzer reports what resilgen check does, but for the call-chain warnings,
// which need more than one package.
var Analyzer = &analysis.Analyzer{
	Name:             "resilgen",
	Doc:              "check //resil: annotations, and that the files generated from them are up to date",
	Run:              run,
	RunDespiteErrors: true,
}

// run loads the package again, as the generator does. The pass's own types
// include old output, and lack the packages that only a directive names.
func run(pass *analysis.Pass) (any, error) {
	pathOf := func(file *ast.File) string { return pass.Fset.Position(file.Package).Filename }
	var annotated, generated *ast.File // the first of each
	for _, file := range pass.Files {
		if annotated == nil && (hasDirectives(file) || mayEmbedProfile(pass.TypesInfo, file)) {
			annotated = file
		}
		if _, isOutput := output.SourceOf(pathOf(file)); generated == nil && isOutput {
			generated = file
		}
	}
	first := cmp.Or(annotated, generated) // linters hide what is reported in generated files
	if first == nil {
		return nil, nil
	}
	// A cached translation of a cgo file may name another checkout, and output never does.
	dir := filepath.Dir(pathOf(cmp.Or(generated, annotated)))
	files := make(map[string]*ast.File)
	for _, file := range pass.Files {
		files[filepath.Join(dir, filepath.Base(pathOf(file)))] = file
	}
	result, err := pipeline.Analyze(context.Background(), load.Config{Dir: dir, Patterns: []string{"."}, Built: slices.Collect(maps.Keys(files))})
	if err != nil {
		return nil, err
	}
	result.CheckOutput()
	for _, finding := range result.Findings.Sorted() {
		diagnostic := analysis.Diagnostic{Pos: first.Package, Message: strings.ReplaceAll(finding.WithFix(), "\n", "; ")}
		if file := files[finding.Pos.Filename]; file != nil {
			locate(pass.Fset, file, finding, &diagnostic)
		} else if filepath.Dir(finding.Pos.Filename) == dir {
			continue // the pass for the tests, or for the package itself, has that file
		}
		pass.Report(diagnostic)
	}
	return nil, nil
}

func hasDirectives(file *ast.File) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return scan.MayHaveDirectives([]byte(c.Text)) })
	})
}

// mayEmbedProfile looks for an embedded interface that is named and empty, as a profile usually is.
func mayEmbedProfile(info *types.Info, file *ast.File) bool {
	return slices.ContainsFunc(scan.TypeSpecs(file), func(spec *ast.TypeSpec) bool {
		return slices.ContainsFunc(scan.Embedded(spec), func(embedded ast.Expr) bool {
			named, ok := types.Unalias(info.TypeOf(embedded)).(*types.Named)
			return ok && types.Identical(named.Underlying(), types.NewInterfaceType(nil, nil))
		})
	})
}

// locate puts the diagnostic at the finding, and offers to mend a misspelling.
func locate(fset *token.FileSet, file *ast.File, finding diag.Finding, d *analysis.Diagnostic) {
	d.Pos = file.Package
	for node := range ast.Preorder(file) {
		if at := fset.Position(node.Pos()); at.Line == finding.Pos.Line && at.Column == finding.Pos.Column {
			d.Pos = node.Pos()
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if at := fset.Position(comment.Pos()); at.Line == finding.Pos.Line && at.Column == finding.Pos.Column {
				d.Pos, d.SuggestedFixes = comment.Pos(), respell(comment, finding)
			}
		}
	}
}

func respell(comment *ast.Comment, finding diag.Finding) []analysis.SuggestedFix {
	if finding.Right == "" {
		return nil
	}
	start := strings.Index(comment.Text, ":")
	text, _, _ := strings.Cut(comment.Text[start:], "//")
	found := regexp.MustCompile(`[^\pL\pN_](` + regexp.QuoteMeta(finding.Wrong) + `)(?:[^\pL\pN_]|$)`).FindStringSubmatchIndex(text)
	if found == nil {
		return nil
	}
	from := comment.Pos() + token.Pos(start)
	return []analysis.SuggestedFix{{
		Message:   "Replace " + finding.Wrong + " with " + finding.Right,
		TextEdits: []analysis.TextEdit{{Pos: from + token.Pos(found[2]), End: from + token.Pos(found[3]), NewText: []byte(finding.Right)}},
	}}
}
