package drill

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/render"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// The generated names. Each is followed by the interface's own.
const (
	// wrapFunc gives a value that a test hands over bare a wrapper and a layer.
	// It is exported even if the interface is not, so that any package can call it.
	wrapFunc = "ResilgenDrill_"
	// assertedFunc does the same for the operand of a type assertion.
	assertedFunc = "ResilgenAsserted_"
	// layerFunc is what a wrapper's constructor passes its client through. It takes
	// off the wrapper that a drill has added, of whichever interface, since the program has its own.
	layerFunc = "resilgenAddLayer_"
)

// layerFile returns the source of the layers of one file's clients. Only the compiler reads it.
func (s *source) layerFile(clients []*model.Client) ([]byte, error) {
	failed, err := render.FailedResults(clients)
	if err != nil {
		return nil, err
	}
	var imports []string
	speller := &spell.Speller{Package: clients[0].Package.Types, Qualify: func(pkg *types.Package) string {
		if !slices.Contains(imports, pkg.Path()) {
			imports = append(imports, pkg.Path())
		}
		return fmt.Sprint("resilgen", slices.Index(imports, pkg.Path()))
	}}
	var body, head strings.Builder
	for _, client := range clients {
		writeLayer(&body, speller, client, failed)
	}
	fmt.Fprintf(&head, "package %s\n\nimport resilgenProbe %q\n", clients[0].Package.Name, s.probePath)
	for i, path := range imports {
		fmt.Fprintf(&head, "import resilgen%d %q\n", i, path)
	}
	return []byte(head.String() + body.String()), speller.Err
}

const layerTypes = `
type resilgenNext_NAME PARAMS = NAME ARGS

type resilgenLayer_NAME PARAMS struct {
	resilgenNext_NAME ARGS
	resilgenIsBare bool
}

type resilgenBare_NAME PARAMS struct {
	resilgenNext_NAME ARGS
	resilgenPlain NAME ARGS
}

func (b resilgenBare_NAME ARGS) ResilgenPlain() any { return b.resilgenPlain }

func resilgenCovered_NAME PARAMS(next NAME ARGS) bool {
	return resilgenProbe.Covered(next, (*WRAPPER ARGS)(nil), resilgenLayer_NAME ARGS{}, resilgenBare_NAME ARGS{})
}

func ` + layerFunc + `NAME PARAMS(next NAME ARGS) NAME ARGS {
	next = resilgenProbe.Plain(next)
	if resilgenCovered_NAME ARGS(next) {
		return next
	}
	return resilgenLayer_NAME ARGS{next, false}
}

func ` + wrapFunc + `NAME PARAMS(next NAME ARGS) NAME ARGS {
	if resilgenCovered_NAME ARGS(next) {
		return next
	}
	var wrapped NAME ARGS = resilgenLayer_NAME ARGS{next, true}
	CONSTRUCT
	return resilgenBare_NAME ARGS{wrapped, next}
}

func ` + assertedFunc + `NAME PARAMS(value any) any {
	if next, ok := value.(NAME ARGS); ok {
		return ` + wrapFunc + `NAME ARGS(next)
	}
	return value
}
`

// writeLayer takes failed from [render.FailedResults].
func writeLayer(out *strings.Builder, speller *spell.Speller, client *model.Client, failed map[*model.Method]map[int]string) {
	var params, args []string
	for param := range client.TypeParams.TypeParams() {
		params, args = append(params, param.Obj().Name()+" "+speller.Type(param.Constraint())), append(args, param.Obj().Name())
	}
	bracket := func(list []string) string {
		if list == nil {
			return ""
		}
		return "[" + strings.Join(list, ", ") + ",]"
	}
	name := client.Interface.Name()
	names, construct := scan.GeneratedNames(name), ""
	// Only the program knows the receivers of fallbacks, so such a client's bare values get the layer alone.
	if client.Receivers == nil {
		construct = fmt.Sprintf("wrapped, err := %s%s(resilgenProbe.NewRegistry(), wrapped)\n\tif err != nil {\n\t\tpanic(err)\n\t}", names.Constructor, bracket(args))
	}
	out.WriteString(strings.NewReplacer("NAME", name, " PARAMS", bracket(params), " ARGS", bracket(args), "WRAPPER", names.Wrapper, "CONSTRUCT", construct).Replace(layerTypes))
	for _, m := range client.Methods {
		if !m.Guarded() || whyNotDrilled(m) != "" {
			continue
		}
		standIns := make(map[int]string)
		for i, typeName := range failed[m] {
			standIns[i] = typeName + bracket(args) + "{resilgenErr}"
		}
		writeMethod(out, speller, m, name+bracket(args), standIns)
	}
}

func writeMethod(out *strings.Builder, speller *spell.Speller, m *model.Method, instance string, standIns map[int]string) {
	signature := m.Func.Signature()
	var params, args, data, results, values []string
	ctx := ""
	for i := range signature.Params().Len() {
		arg := argName(i)
		params = append(params, arg+" "+speller.Param(signature, i))
		if shape.IsContext(signature.Params().At(i).Type()) {
			ctx = arg
		} else {
			data = append(data, arg)
		}
		if signature.Variadic() && i == signature.Params().Len()-1 {
			arg += "..."
		}
		args = append(args, arg)
	}
	for i := range signature.Results().Len() {
		results, values = append(results, speller.Type(signature.Results().At(i).Type())), append(values, fmt.Sprint("resilgenResult", i))
	}
	header := fmt.Sprintf("%s(%s) (%s)", m.Name, strings.Join(params, ", "), strings.Join(results, ", "))
	next := "resilgenSelf.resilgenNext_" + m.Client.Interface.Name()
	call := next + "." + m.Name + "(" + strings.Join(args, ", ") + ")"
	fail := failing(speller, m, call, standIns)

	fmt.Fprintf(out, "\nfunc (resilgenSelf resilgenLayer_%s) %s {\n", instance, header)
	fmt.Fprintf(out, "resilgenAttempt := resilgenProbe.Begin(%q, %q, %s, %t, []any{%s})\n", clientKey(m.Client), m.Name, next, m.Readonly, strings.Join(data, ", "))
	fmt.Fprintf(out, "if resilgenErr := resilgenAttempt.Err; resilgenErr != nil {\n%s\n}\n", fail)
	if ctx != "" {
		fmt.Fprintf(out, "if resilgenSelf.resilgenIsBare {\n%s = resilgenProbe.Original(%[1]s)\n}\n", ctx)
	}
	fmt.Fprintf(out, "%s := %s\n%s\n}\n", strings.Join(values, ", "), call, ending(speller, m, values, fail))
	if ctx != "" {
		fmt.Fprintf(out, "\nfunc (resilgenSelf resilgenBare_%s) %s {\n%s = resilgenProbe.Remember(%[3]s)\nreturn %s\n}\n", instance, header, ctx, call)
	}
}

func argName(i int) string { return fmt.Sprint("resilgenArg", i) }

// clientKey tells clients apart in events. Their registered names need not be unique across programs.
func clientKey(client *model.Client) string {
	return client.Package.Path + "." + client.Interface.Name()
}

func methodKey(m *model.Method) string { return clientKey(m.Client) + "." + m.Name }
