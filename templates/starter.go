package templates

import (
	"bytes"

	"github.com/dave/jennifer/jen"
)

// Starter is the file that resilgen init writes. It is the user's to edit.
type Starter struct {
	Package    string
	Imports    *Imports
	Generate   string // the go:generate line, if the package has none
	Interfaces []StarterInterface
}

// StarterInterface is one interface of a [Starter].
type StarterInterface struct {
	Comments   []string // above it, each with its slashes
	Name       string
	TypeParams []Param
	Embedded   []string
	Methods    []StarterMethod
	// Implementation is a value of the concrete type that the methods are taken from.
	Implementation string
}

// StarterMethod is a method of the new interface.
type StarterMethod struct {
	Method
	Comment string // with its slashes, or empty
}

// RenderStarter returns the formatted source of the file.
func RenderStarter(view Starter) ([]byte, error) {
	file := jen.NewFile(view.Package)
	file.Add(view.Imports.declaration())
	if view.Generate != "" {
		file.Line().Comment(view.Generate)
	}
	for _, iface := range view.Interfaces {
		iface.declare(file)
	}
	var source bytes.Buffer
	err := file.Render(&source)
	return source.Bytes(), err
}

func (view StarterInterface) declare(file *jen.File) {
	file.Line()
	for _, comment := range view.Comments {
		file.Comment(comment)
	}
	declared := wrapper{Client: Client{TypeParams: view.TypeParams}}
	file.Type().Add(declared.generic(view.Name)).InterfaceFunc(func(g *jen.Group) {
		for _, embedded := range view.Embedded {
			g.Id(embedded)
		}
		for _, m := range view.Methods {
			if m.Comment != "" {
				g.Comment(m.Comment)
			}
			g.Id(m.Name).Add(signature(m.Method, newScope().claimParams(m.Params)))
		}
	})
	if view.Implementation != "" {
		file.Line().Var().Id("_").Id(view.Name).Op("=").Id(view.Implementation)
	}
}
