package output

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io"
	"path/filepath"
	"strings"
)

// Constraint returns the build constraint of a source file, with those that its
// name and an import of "C" imply. It returns nil if the file is always built.
func Constraint(path string, syntax *ast.File) constraint.Expr {
	all := written(syntax)
	for _, tag := range nameTags(filepath.Base(path)) {
		all = and(all, &constraint.TagExpr{Tag: tag})
	}
	for _, spec := range syntax.Imports {
		if spec.Path.Value == `"C"` {
			return and(all, &constraint.TagExpr{Tag: "cgo"})
		}
	}
	return all
}

func and(x, y constraint.Expr) constraint.Expr {
	if x == nil || x.String() == y.String() {
		return y
	}
	return &constraint.AndExpr{X: x, Y: y}
}

// written returns the //go:build line or, as the go command does, the // +build lines without one.
func written(syntax *ast.File) constraint.Expr {
	var plusBuild constraint.Expr
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			if comment.Pos() > syntax.Package {
				return plusBuild
			}
			switch expr, err := constraint.Parse(comment.Text); {
			case err != nil:
			case constraint.IsGoBuild(comment.Text):
				return expr
			case group != syntax.Doc:
				plusBuild = and(plusBuild, expr)
			}
		}
	}
	return plusBuild
}

// nameTags returns the operating system and architecture in a file's name.
// Package go/build keeps its lists of those private, so it is asked instead.
func nameTags(name string) []string {
	stem, _, _ := strings.Cut(name, ".")
	parts := strings.Split(strings.TrimSuffix(stem, "_test"), "_")
	for n := 0; n <= 2 && n < len(parts); n++ {
		tags := parts[len(parts)-n:]
		probe := build.Context{BuildTags: tags, OpenFile: func(string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader("package p\n")), nil
		}}
		if matches, _ := probe.MatchFile("", name); matches {
			return tags
		}
	}
	return nil
}

// TagsFor returns the tags that would bring a file into the build, if a plain build leaves it out.
func TagsFor(path string) []string {
	if built, err := build.Default.MatchFile(filepath.Split(path)); built || err != nil {
		return nil
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	if err != nil {
		return nil // the load reports it
	}
	return wanted(written(syntax))
}

// wanted returns the tags that expr asks for, but for "ignore" and those of platforms.
func wanted(expr constraint.Expr) []string {
	switch expr := expr.(type) {
	case *constraint.AndExpr:
		return append(wanted(expr.X), wanted(expr.Y)...)
	case *constraint.OrExpr:
		return append(wanted(expr.X), wanted(expr.Y)...)
	case *constraint.TagExpr:
		isPlatform := len(nameTags("x_"+expr.Tag+".go")) > 0 || expr.Tag == "unix" || expr.Tag == "cgo"
		if !isPlatform && expr.Tag != "ignore" {
			return []string{expr.Tag}
		}
	}
	return nil
}
