package shape

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// LastingKind says how a result that outlives the call can be followed.
type LastingKind uint8

// The kinds. The end of all but the first two can be seen, by a stand-in.
const (
	Kept          LastingKind = iota // *sql.Rows, a channel, an iterator
	InnerResponse                    // an *http.Response in a field, which the caller may never close
	Response
	ReadCloser
	Stream // grpc.ClientStream
	ServerStream
	ClientStream
	BidiStream
	StoodIn // any other interface, through its [StandIn]
)

// Lasting is a result, or a part of one, that is used after the call has returned.
type Lasting struct {
	Path
	Kind    LastingKind
	StandIn *StandIn // for [StoodIn]
	// Lazy says that it may not have reached the dependency yet, and fails where the wrapper cannot see.
	Lazy bool
}

// fieldDepth is how many levels of fields are searched for parts to follow
// or undo. What is live further down keeps the whole result's context.
const fieldDepth = 2

// findLasting lists what has to be followed in result i, which is live.
func (a *analysis) findLasting(i int) {
	root := Path{Root: i, Type: a.Values[i]}
	a.findUndos(root)
	whole := Lasting{Path: root, Kind: lastingKind(root.Type)}
	if whole.Kind == Kept || a.Error == Inside {
		whole.StandIn = a.standIn(root.Type)
		if whole.StandIn != nil && whole.StandIn.watches() {
			whole.Kind = StoodIn
		}
	}
	whole.Lazy = whole.Kind == Kept && a.isLazy(root.Type)
	if whole.Kind != Kept || hasEnding(root.Type, holdsOn) || !a.findParts(root) || whole.Lazy {
		a.Lasting = append(a.Lasting, whole)
	}
}

// findParts lists the fields of p that can be followed, and
// reports whether nothing else about p is live.
func (a *analysis) findParts(p Path) (complete bool) {
	structure, ok := gotype.Pointee(p.Type).Underlying().(*types.Struct)
	if !ok || len(p.Steps) == fieldDepth {
		return false
	}
	complete = livenessOf(gotype.Pointee(p.Type)) == never
	for field := range structure.Fields() {
		complete = complete && (field.Exported() || !a.has(field.Type(), live))
	}
	for _, field := range p.fields(nil) {
		switch kind := lastingKind(field.Type); {
		case !a.isLive(field.Type):
		case kind == Response:
			a.Lasting = append(a.Lasting, Lasting{Path: field, Kind: InnerResponse})
		case kind != Kept || hasEnding(field.Type, holdsOn):
			a.Lasting = append(a.Lasting, Lasting{Path: field, Kind: kind})
		default:
			complete = a.findParts(field) && complete
		}
	}
	return complete
}

func (a *analysis) isLazy(t types.Type) bool {
	if a.AsksErr || actsAsContext(t) || a.Error != Inside && isConnection(t) {
		return false
	}
	return a.Error == Inside || slices.ContainsFunc(exportedMethods(t), func(m *types.Func) bool {
		return (m.Name() == "Err" || m.Name() == "Read" || means(m.Name(), receiving)) && !isAnswered(m)
	})
}

// needsContext reports whether a t is, or wraps, something that is known to
// break when its context ends. Depth counts the named fields that may be followed.
func needsContext(t types.Type, depth int, seen map[types.Type]bool) bool {
	t = types.Unalias(gotype.Pointee(t))
	path, name := nameOf(t)
	if isGRPCStream(t) || isConnectStream(t) || library.IsBound(path, name) {
		return true
	}
	if depth < 0 || seen[t] {
		return false
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool {
			if field.Embedded() {
				return needsContext(field.Type(), depth, seen)
			}
			return depth > 0 && needsContext(field.Type(), depth-1, seen)
		})
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(u.EmbeddedTypes()), func(embedded types.Type) bool { return needsContext(embedded, depth, seen) })
	}
	return element(t) != nil && needsContext(element(t), depth, seen)
}

var clientStreamMethods = []string{"CloseSend", "Context", "Header", "RecvMsg", "SendMsg", "Trailer"}

func isGRPCStream(t types.Type) bool {
	trailer := method(t, "Trailer")
	return trailer != nil && trailer.Results().Len() == 1 && Is(trailer.Results().At(0).Type(), GRPC+"/metadata", "MD") &&
		!slices.ContainsFunc(clientStreamMethods, func(name string) bool { return !hasMethod(t, name) })
}

func isConnectStream(t types.Type) bool {
	path, name := nameOf(gotype.Pointee(t))
	return path == Connect && strings.Contains(name, "Stream") && !isRecord(t)
}

func lastingKind(t types.Type) LastingKind {
	methods := methodNames(t)
	switch {
	case IsPointerTo(t, "net/http", "Response"):
		return Response
	case len(methods) == 2 && onlyIOMethods(t, "Read", "Close"):
		return ReadCloser
	case isGRPCStream(t) && methods != nil:
		typed := slices.DeleteFunc(methods, func(name string) bool { return slices.Contains(clientStreamMethods, name) })
		return map[string]LastingKind{
			"": Stream, "Recv": ServerStream, "CloseAndRecv Send": ClientStream, "Recv Send": BidiStream,
		}[strings.Join(typed, " ")]
	}
	return Kept
}

// IsSeq reports whether t converts to an iter.Seq or iter.Seq2.
func IsSeq(t types.Type) bool {
	return yields(t) != nil && !IsNamed(t.Underlying().(*types.Signature).Params().At(0).Type())
}
