package shape

import (
	"go/types"
	"slices"
	"strings"
)

// LastingKind says how a result that outlives the call can be followed.
type LastingKind uint8

// The kinds. The end of all but the first two can be seen by wrapping them.
const (
	Opaque        LastingKind = iota // *sql.Rows, a channel
	InnerResponse                    // an *http.Response in a field, which the caller may never close
	Response
	ReadCloser
	WriteCloser
	Seq
	Seq2
	Stream // grpc.ClientStream
	ServerStream
	ClientStream
	BidiStream
)

// Lasting is a result, or a part of one, that is used after the call has returned.
type Lasting struct {
	Path
	Kind LastingKind
	// NeedsContext says that it is known to break when its context ends.
	NeedsContext bool
}

// Watchable reports whether the wrapper can see the result end.
func (l Lasting) Watchable() bool { return l.Kind > InnerResponse }

// fieldDepth is how many levels of fields are searched.
const fieldDepth = 2

var lastingMethods = []string{"Read", "Close", "Next", "Recv", "Receive", "Commit", "GetStream"}

func outlives(t types.Type) bool {
	return isChannel(t) || yields(t) != nil || IsPointerTo(t, "net/http", "Response") || isGRPCStream(t) ||
		slices.ContainsFunc(lastingMethods, func(name string) bool { return hasMethod(t, name) })
}

func (s *Shape) findLasting(p Path) {
	t := p.Type
	switch {
	case outlives(t):
		l := Lasting{Path: p, Kind: lastingKind(t)}
		if l.Kind == Response && len(p.Steps) > 0 {
			l.Kind = InnerResponse
		}
		path, name := nameOf(pointee(t))
		l.NeedsContext = l.Kind == Response || isGRPCStream(t) || isConnectStream(t) || s.Error == Yielded ||
			path == "database/sql" && (name == "Rows" || name == "Tx") ||
			strings.HasPrefix(path, PGX) && (name == "Rows" || name == "BatchResults")
		s.Lasting = append(s.Lasting, l)
	case element(t) != nil && (isChannel(element(t)) || hasIOMethod(element(t), "Read") || isGRPCStream(element(t))):
		s.Lasting = append(s.Lasting, Lasting{Path: p})
	case len(p.Steps) < fieldDepth:
		for _, field := range p.fields(nil) {
			s.findLasting(field)
		}
	}
}

var clientStreamMethods = []string{"CloseSend", "Context", "Header", "RecvMsg", "SendMsg", "Trailer"}

func isGRPCStream(t types.Type) bool {
	trailer := method(t, "Trailer")
	return trailer != nil && trailer.Results().Len() == 1 && Is(trailer.Results().At(0).Type(), GRPC+"/metadata", "MD") &&
		!slices.ContainsFunc(clientStreamMethods, func(name string) bool { return !hasMethod(t, name) })
}

func lastingKind(t types.Type) LastingKind {
	methods := methodNames(t)
	switch {
	case IsPointerTo(t, "net/http", "Response"):
		return Response
	case len(methods) == 2 && onlyIOMethods(t, "Read", "Close"):
		return ReadCloser
	case len(methods) == 2 && onlyIOMethods(t, "Write", "Close"):
		return WriteCloser
	case isGRPCStream(t) && methods != nil:
		typed := slices.DeleteFunc(methods, func(name string) bool { return slices.Contains(clientStreamMethods, name) })
		return map[string]LastingKind{
			"": Stream, "Recv": ServerStream, "CloseAndRecv Send": ClientStream, "Recv Send": BidiStream,
		}[strings.Join(typed, " ")]
	case isSeq(t):
		return [...]LastingKind{1: Seq, 2: Seq2}[len(yields(t))]
	}
	return Opaque
}

// isSeq reports whether t converts to an iter.Seq or iter.Seq2.
func isSeq(t types.Type) bool {
	return yields(t) != nil && !IsNamed(t.Underlying().(*types.Signature).Params().At(0).Type())
}

// IsOpenEnded reports whether the result is a feed that may go on for as long as its reader likes.
func (l Lasting) IsOpenEnded() bool {
	return isChannel(l.Type) || hasMethod(l.Type, "Recv") || hasMethod(l.Type, "Receive") || hasMethod(l.Type, "GetStream")
}
