package output

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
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

// IsPlatform reports whether a build tag is an operating system or an architecture.
func IsPlatform(tag string) bool { return len(nameTags("x_"+tag+".go")) > 0 }
