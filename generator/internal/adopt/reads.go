package adopt

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/runtime/directive"
)

// claim is what the source of a generated client, or a server, says about repeating a method. A name alone says nothing.
type claim struct {
	directive directive.Name // readonly, idempotent, or empty
	evidence  string
	// balanced says that it is a read over gRPC or HTTP, where another attempt may reach another host. A database would only do the work twice.
	balanced bool
}

// String returns the directive with its remark.
func (c claim) String() string { return string(c.directive) + " // " + c.evidence }

func (b *batch) claimOf(fn *types.Func) claim {
	switch {
	case fn.Pkg() == nil:
		return claim{}
	case library.Reads(fn):
		return claim{annotation.Readonly, "the server flags the command as read-only", false}
	case !b.isGenerated(fn):
		return claim{}
	case isPlainSelect(queryOf(fn)):
		return claim{annotation.Readonly, "the query is a plain SELECT", false}
	case b.sendsGet(fn):
		return claim{annotation.Readonly, "the request is a GET", true}
	}
	switch b.idempotencyLevel(fn) {
	case descriptorpb.MethodOptions_NO_SIDE_EFFECTS:
		return claim{annotation.Readonly, "its idempotency_level is NO_SIDE_EFFECTS", true}
	case descriptorpb.MethodOptions_IDEMPOTENT:
		return claim{annotation.Idempotent, "its idempotency_level is IDEMPOTENT", false}
	}
	return claim{}
}

// generatedBeside returns the syntax of the generated files in the directory that declares obj, by path.
func (b *batch) generatedBeside(obj types.Object) map[string]*ast.File {
	dir := filepath.Dir(b.program.Fset.Position(obj.Pos()).Filename)
	if b.generated[dir] == nil {
		b.generated[dir] = make(map[string]*ast.File)
		for _, path := range goFiles(dir) {
			if file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution); err == nil && ast.IsGenerated(file) {
				b.generated[dir][path] = file
			}
		}
	}
	return b.generated[dir]
}

func (b *batch) isGenerated(obj types.Object) bool {
	return b.generatedBeside(obj)[b.program.Fset.Position(obj.Pos()).Filename] != nil
}

// queryOf returns the SQL that sqlc keeps in a constant beside a method, or "".
func queryOf(fn *types.Func) string {
	scope := fn.Pkg().Scope()
	for _, name := range []string{strings.ToLower(fn.Name()[:1]) + fn.Name()[1:], fn.Name()} {
		if c, ok := scope.Lookup(name).(*types.Const); ok && c.Val().Kind() == constant.String {
			if query := constant.StringVal(c.Val()); strings.HasPrefix(query, "-- name: "+fn.Name()+" :") {
				return query
			}
		}
	}
	return ""
}

// sendsGet reads the function with which oapi-codegen builds an operation's request.
func (b *batch) sendsGet(fn *types.Func) bool {
	builder := "New" + strings.TrimSuffix(fn.Name(), "WithResponse") + "Request"
	for _, file := range b.generatedBeside(fn) {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); !ok || decl.Name.Name != builder {
				continue
			}
			for n := range ast.Preorder(decl) {
				if call, ok := n.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "http.NewRequest" && len(call.Args) > 0 {
					return slices.Contains([]string{"http.MethodGet", `"GET"`}, types.ExprString(call.Args[0]))
				}
			}
		}
	}
	return false
}

// idempotencyLevel reads the option of a unary method from the descriptor that protoc-gen-go embeds.
// That lies beside the client or, as with connect, beside the method's messages.
func (b *batch) idempotencyLevel(fn *types.Func) descriptorpb.MethodOptions_IdempotencyLevel {
	client := gotype.Name(fn.Signature().Recv().Type())
	if client == nil || !strings.HasSuffix(client.Name(), "Client") {
		return descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
	}
	procedure, homes := b.procedureOf(client, fn), []types.Object{fn}
	for _, v := range slices.AppendSeq(slices.Collect(fn.Signature().Params().Variables()), fn.Signature().Results().Variables()) {
		if message := messageOf(v.Type()); message != nil {
			homes = append(homes, message)
		}
	}
	for _, home := range homes {
		for _, file := range b.generatedBeside(home) {
			descriptor := descriptorIn(file)
			for _, service := range descriptor.GetService() {
				fullName := strings.TrimPrefix(descriptor.GetPackage()+"."+service.GetName(), ".")
				for _, method := range service.GetMethod() {
					if procedure == "/"+fullName+"/"+method.GetName() && !method.GetClientStreaming() && !method.GetServerStreaming() {
						return method.GetOptions().GetIdempotencyLevel()
					}
				}
			}
		}
	}
	return descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
}

// procedureOf returns the path that a generated client's method calls, as in
// /shop.v1.Stock/Get. It returns "" unless the code beside it has exactly one that fits.
func (b *batch) procedureOf(client *types.TypeName, fn *types.Func) string {
	fitting := make(map[string]bool)
	var last string
	for _, file := range b.generatedBeside(fn) {
		for n := range ast.Preorder(file) {
			literal, ok := n.(*ast.BasicLit)
			if !ok || !strings.HasPrefix(literal.Value, `"/`) {
				continue
			}
			path := strings.Trim(literal.Value, `"`)
			service, method, _ := strings.Cut(path[1:], "/")
			if isGoName(fn.Name(), method) && isGoName(client.Name(), service[strings.LastIndex(service, ".")+1:]+"Client") {
				fitting[path], last = true, path
			}
		}
	}
	if len(fitting) != 1 {
		return ""
	}
	return last
}

func isGoName(goName, protoName string) bool {
	return strings.EqualFold(strings.ReplaceAll(goName, "_", ""), strings.ReplaceAll(protoName, "_", ""))
}

// messageOf returns M for *M and for *Envelope[M], or nil.
func messageOf(t types.Type) *types.TypeName {
	pointer, ok := t.(*types.Pointer)
	if !ok {
		return nil
	}
	if envelope, ok := pointer.Elem().(*types.Named); ok && envelope.TypeArgs().Len() == 1 {
		return gotype.Name(envelope.TypeArgs().At(0))
	}
	return gotype.Name(t)
}

// descriptorIn returns the descriptor of a .pb.go file, or nil. It is a sum of strings or, in older files, a list of bytes.
func descriptorIn(file *ast.File) *descriptorpb.FileDescriptorProto {
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok || len(group.Specs) != 1 {
			continue
		}
		spec, ok := group.Specs[0].(*ast.ValueSpec)
		if !ok || !strings.HasSuffix(spec.Names[0].Name, "_rawDesc") {
			continue
		}
		var raw []byte
		for n := range ast.Preorder(spec) {
			if literal, ok := n.(*ast.BasicLit); !ok {
				continue
			} else if text, err := strconv.Unquote(literal.Value); err == nil {
				raw = append(raw, text...)
			} else if number, err := strconv.ParseUint(literal.Value, 0, 8); err == nil {
				raw = append(raw, byte(number))
			}
		}
		if descriptor := new(descriptorpb.FileDescriptorProto); proto.Unmarshal(raw, descriptor) == nil {
			return descriptor
		}
	}
	return nil
}

// retryLines declares the methods that say that they are safe to repeat, and retries and hedges them unless a profile decides about that.
func (a *adoption) retryLines() (lines []string) {
	var claimed grouped[claim]
	var hedged []string
	for _, m := range a.methods {
		if m.claim != (claim{}) {
			claimed.add(m.claim, m.fn.Name())
		}
		if m.claim.balanced && m.shape.CanRace() {
			hedged = append(hedged, m.fn.Name())
		}
	}
	if claimed.keys != nil && a.profile == nil {
		lines = append(lines, "//resil:retry")
	}
	lines = append(lines, claimed.methodLines(claim.String)...)
	if hedged != nil && a.profile == nil {
		lines = append(lines, methodLine(hedged, "hedge // another host may answer when one is late"))
	}
	return lines
}
