package templates

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// Plan is how a value is added to a key, or made to share no memory. For a
// copy, nil means that there is nothing to do.
type Plan struct {
	Kind PlanKind
	// Name is the function of a Declared type, the method of a Cloned one, or
	// the method of resilreuse.Key for a Basic one or a Time.
	Name string
	// Type is that of a Declared value, or what a Basic one or a Time is converted to.
	Type      string
	ByPointer bool // a Cloned type's method returns a pointer
	Key, Elem *Plan
	Fields    []PlanField
}

// PlanField is a field of a struct.
type PlanField struct {
	Name string
	*Plan
}

// PlanKind says what a [Plan] is for.
type PlanKind uint8

// The kinds. One statement does those before Pointer.
const (
	Basic          PlanKind = iota // for a copy, a string
	Bytes                          // a key of a []byte
	Time                           // a key of a time or a zone
	Opaque                         // a key by reflection, or a copy by assignment that is measured by it
	Cloned                         // a copy by its own method
	BigInt                         // a copy of a big.Int
	Message                        // a pointer to a Protobuf message
	ConnectRequest                 // a pointer to one, around Elem
	ConnectResponse
	Pointer
	Slice
	Array
	Map
	Struct
	Declared // a type with a function of its own, which does Elem
)

// place is an addressable expression, or what a pointer expression points at.
type place struct {
	expr     string
	indirect bool
}

func (p place) value() *jen.Statement {
	if p.indirect {
		return jen.Id("*" + p.expr)
	}
	return jen.Id(p.expr)
}

func (p place) address() *jen.Statement {
	if p.indirect {
		return jen.Id(p.expr)
	}
	return jen.Id("&" + p.expr)
}

// operand can take an index or a selector.
func (p place) operand() string {
	if p.indirect {
		return "(*" + p.expr + ")"
	}
	return p.expr
}

func (p place) field(name string) place {
	if p.indirect && !strings.HasPrefix(p.expr, "(") {
		return place{expr: p.expr + "." + name}
	}
	return place{expr: p.operand() + "." + name}
}

func (p place) target() place { return place{p.operand(), true} }

// planner writes the statements for plans. Tool is the variable that holds the key or the copier.
type planner struct {
	*wrapper
	tool   string
	locals scope
}

// loop returns a planner for the body of a loop, and the names of its variables.
func (p planner) loop(wanted ...string) (_ planner, names []string) {
	p.locals = maps.Clone(p.locals)
	for _, name := range wanted {
		names = append(names, p.locals.claim(name))
	}
	return p, names
}

func (p planner) key(plan *Plan, v place) []jen.Code {
	k := func(method string, args ...jen.Code) *jen.Statement { return selector(p.tool, method).Call(args...) }
	switch plan.Kind {
	case Basic, Time:
		if plan.Type != "" {
			return one(k(plan.Name, jen.Id(plan.Type).Call(v.value())))
		}
		return one(k(plan.Name, v.value()))
	case Bytes:
		return one(k("Bytes", v.value()))
	case Opaque:
		return one(k("Opaque", v.value()))
	case Message:
		return one(p.im.ref(pkgProto, "Key").Call(jen.Id(p.tool), v.value()))
	case ConnectRequest:
		header := k("Header", v.field("Header").value().Call())
		return one(jen.If(k("Bool", v.value().Op("!=").Nil())).Block(append(p.key(plan.Elem, v.field("Msg")), header)...))
	case Pointer:
		return one(jen.If(k("Bool", v.value().Op("!=").Nil())).Block(p.key(plan.Elem, v.target())...))
	case Slice:
		return append(one(k("Len", jen.Len(v.value()), v.value().Op("==").Nil())), p.each(planner.key, plan.Elem, v)...)
	case Array:
		return p.each(planner.key, plan.Elem, v)
	case Map:
		inner, names := p.loop("key", "value")
		return rangeOver(names, p.im.ref(pkgReuse, "Entries").Call(jen.Id(p.tool), v.value()),
			inner.key(plan.Key, place{expr: names[0]}), inner.key(plan.Elem, place{expr: names[1]}))
	default:
		return p.composite(planner.key, plan, v)
	}
}

func (p planner) copy(plan *Plan, v place) []jen.Code {
	if plan == nil {
		return nil
	}
	replace := func(function string) *jen.Statement {
		return p.im.ref(pkgReuse, function).Call(jen.Id(p.tool), v.address())
	}
	measure := func() jen.Code { return replace("Opaque") }
	switch plan.Kind {
	case Basic:
		return one(replace("String"))
	case Opaque:
		return one(measure())
	case Cloned:
		clone := v.field(plan.Name).value().Call()
		if plan.ByPointer {
			clone = jen.Op("*").Add(clone)
		}
		return []jen.Code{v.value().Op("=").Add(clone), measure()}
	case BigInt:
		return one(replace("BigInt"))
	case Message:
		return one(p.im.ref(pkgProto, "Copy").Call(jen.Id(p.tool), v.address()))
	case ConnectRequest, ConnectResponse:
		copied := v.value().Op("=").Add(p.im.ref(pkgConnect, map[PlanKind]string{ConnectRequest: "Copy", ConnectResponse: "CopyResponse"}[plan.Kind])).Call(v.value())
		headers := selector(p.tool, "Header").Call(v.field("Header").value().Call())
		return []jen.Code{copied, jen.If(v.value().Op("!=").Nil()).Block(append(p.copy(plan.Elem, v.field("Msg")), headers)...)}
	case Pointer:
		if plan.Elem == nil {
			return one(replace("Pointer"))
		}
		return one(jen.If(replace("Pointer")).Block(p.copy(plan.Elem, v.target())...))
	case Slice:
		if plan.Elem == nil {
			return one(replace("Slice"))
		}
		return one(jen.If(replace("Slice")).Block(p.each(planner.copy, plan.Elem, v)...))
	case Array:
		return p.each(planner.copy, plan.Elem, v)
	case Map:
		inner, names := p.loop("key", "value")
		keys, values := inner.copy(plan.Key, place{names[0], true}), inner.copy(plan.Elem, place{names[1], true})
		if keys == nil && values == nil {
			return one(replace("Map"))
		}
		return rangeOver(names, replace("MapEntries"), keys, values)
	default:
		return p.composite(planner.copy, plan, v)
	}
}

type job func(planner, *Plan, place) []jen.Code

func (p planner) composite(do job, plan *Plan, v place) (statements []jen.Code) {
	if plan.Kind == Declared {
		return one(p.instance(plan.Name).Call(jen.Id(p.tool), v.address()))
	}
	for _, field := range plan.Fields {
		statements = append(statements, do(p, field.Plan, v.field(field.Name))...)
	}
	return statements
}

func (p planner) each(do job, elem *Plan, v place) []jen.Code {
	inner, names := p.loop("i")
	return rangeOver(names, v.value(), do(inner, elem, place{expr: v.operand() + "[" + names[0] + "]"}), nil)
}

// rangeOver returns a loop with the variables whose statements there are, or none.
func rangeOver(names []string, over jen.Code, first, second []jen.Code) []jen.Code {
	variables := jen.Id(names[0])
	switch {
	case first == nil && second == nil:
		return nil
	case first == nil:
		variables = jen.List(jen.Id("_"), jen.Id(names[1]))
	case second != nil:
		variables = jen.List(variables, jen.Id(names[1]))
	}
	return one(jen.For(variables.Op(":=").Range().Add(over)).Block(append(first, second...)...))
}

func one(statement jen.Code) []jen.Code { return []jen.Code{statement} }

// planFunctions declares the functions of the declared types.
func (w *wrapper) planFunctions() (declarations []jen.Code) {
	declare := func(plan *Plan, do job, tool, toolType, doc string) {
		locals := newScope(append(w.planNames(), plan.Type)...)
		p := planner{w, locals.claim(tool), locals}
		v := locals.claim("v")
		statements := do(p, plan.Elem, place{v, true})
		if toolType == "Key" && plan.Elem.callsFunctions() {
			statements = append([]jen.Code{
				jen.Defer().Id(p.tool).Dot("Leave").Call(), jen.If(jen.Op("!").Id(p.tool).Dot("Enter").Call()).Block(jen.Return()),
			}, statements...)
		}
		declarations = append(declarations, documented(
			jen.Func().Add(w.generic(plan.Name)).Params(jen.Id(p.tool).Op("*").Add(w.im.ref(pkgReuse, toolType)), jen.Id(v).Op("*").Id(plan.Type)).Block(statements...),
			fmt.Sprintf(doc, plan.Name, v, p.tool)))
	}
	for _, plan := range w.KeyFunctions {
		declare(plan, planner.key, "k", "Key", "%s adds the value of *%s to %s.")
	}
	for _, plan := range w.CopyFunctions {
		declare(plan, planner.copy, "c", "Copier", "%s gives *%s memory of its own, as a part of %s's copy.")
	}
	return declarations
}

// callsFunctions reports whether a value may lead to another of its type, or to one value by many ways.
func (plan *Plan) callsFunctions() bool {
	return plan != nil && (plan.Kind == Declared || plan.Key.callsFunctions() || plan.Elem.callsFunctions() ||
		slices.ContainsFunc(plan.Fields, func(field PlanField) bool { return field.callsFunctions() }))
}

// planNames returns what the statements for plans refer to.
func (w *wrapper) planNames() []string {
	names := append(w.im.names(pkgReuse, pkgProto, pkgConnect, pkgTime), "bool string int64 uint64 float64 complex128")
	for _, plans := range [][]*Plan{w.KeyFunctions, w.CopyFunctions} {
		for _, plan := range plans {
			names = append(names, plan.Name)
		}
	}
	return append(names, w.typeParamNames()...)
}
