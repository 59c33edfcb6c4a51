package shape

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

// source declares the types that the tables use. The signatures are analysed for another package.
const source = `package lib

import ("context"; "database/sql"; "io"; "iter"; "net/http"; "net/netip"; "math/big"; "sync"; "time"; "bytes")

type (
	Ctx = context.Context
	Record struct{ At time.Time; Name sql.NullString; Addr *Record; Sum *big.Int; JSON map[string]any; Err error }
	Order struct{ ID string }
	Month int
	Message struct{ _ [0]func(); Kind isKind; mu [0]sync.Mutex }
	isKind interface{ isKind() }
	Scratch struct{ buf bytes.Buffer }
	Address = netip.Addr
	Loose struct{ ID any }
	Entry interface{ Key() string }
	Session interface{ Save() error }
	SQLResult = sql.Result

	config struct{ ctx Ctx }
	Page struct{ Items []Order; config *config }
	Cycle struct{ next *Cycle2 }
	Cycle2 struct{ back *Cycle; events chan int }
	Lazy struct{ more func() []Order }
	Conn struct{ id int }
	Lease struct{ ID int }
	Watcher struct{}
	Lister interface{ Keys() <-chan string; Stop() error }
	Bucket interface{ List() Lister }
	Download struct{ Size int; Object *struct{ Body io.ReadCloser } }
	Mixed struct{ Body io.ReadCloser; ctx Ctx }
	Reply struct{ *http.Response }
	Embeds struct{ *sql.Rows }
	Wraps struct{ tx *sql.Tx }
	SQLRow = sql.Row
	Object struct{ ctx Ctx }
	Rows interface{ Next() bool; Scan(...any) error; Err() error; Close() }
	Sets interface{ Rows; NextResultSet() bool }
	Row interface{ Scan(...any) error }
	Batch interface{ Exec() (int, error); QueryRow() Row; Close() error }
	Sealed interface{ Close(); sealed() }
	Single struct{ err error }
	Command struct{ ctx Ctx; err error }
	Scan struct{ Command }
	Names interface{ Names() <-chan string; Err() error }
	Pipeliner interface{ Exec(Ctx) error }

	Source interface{ Next() bool; Values() ([]any, error) }
	Sink interface{ Visit(Order) error }
	Encoder interface{ Encode(Order) (int, error) }
	Connection interface{ Do(string) (any, error); Receive() (any, error); Err() error; Close() error }
	Handle struct{ id int }
	Job struct{ id int }
	Client struct{ id int }
	Delivery struct{ From *Client; Ack func(); Reply chan int; Done <-chan struct{} }
	Subscription struct{ C <-chan int }
	Cancel = context.CancelFunc
	Option interface{ Apply(*Order) }
	Collector struct{ mu sync.Mutex; all []Order }
	Report struct{ Orders []Order }
	Upload struct{ Body io.Reader; Progress func() }
	Private struct{ body io.Reader }
	Params struct{ Context Ctx }
	Charge struct{ Params; Amount int }
	Seq = iter.Seq[int]
	Input = io.Reader
)

func (*Order) Cancel() error { return nil }
func (m Month) Next() Month { return m }
func (*Message) ProtoMessage() {}
func (*Message) GetStream() string { return "" }
func (*Conn) Release() {}
func (Lease) Release(Ctx) error { return nil }
func (*Watcher) Updates() <-chan int { return nil }
func (*Object) Read([]byte) (int, error) { return 0, nil }
func (s *Single) Err() error { return s.err }
func (c *Command) Err() error { return c.err }
func (c *Command) SetErr(error) {}
func (*Scan) Iterator() Source { return nil }
func (*Collector) Add(Order) {}
func (*Handle) Rollback() {}
func (*Handle) Close() error { return nil }
func (*Job) Stop(Ctx) error { return nil }
func (*Client) Close() error { return nil }
func (*Client) Get(Ctx) error { return nil }
`

var (
	fset    = token.NewFileSet()
	std     = importer.Default()
	userPkg = types.NewPackage("user", "user")
)

func check(t *testing.T, source string) *types.Package {
	t.Helper()
	file, err := parser.ParseFile(fset, "lib.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := (&types.Config{Importer: std}).Check("lib", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// table checks what describe says of each signature. One walk serves all, as it does a run.
func table(t *testing.T, describe func(*Shape) string, cases map[string]string) {
	pkg, walk := check(t, source), new(Walk)
	for signature, want := range cases {
		evaluated, err := types.Eval(fset, pkg, token.NoPos, "func"+signature)
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(walk.Of(evaluated.Type.(*types.Signature), userPkg, nil)); got != want {
			t.Errorf("%s: got %q, want %q", signature, got, want)
		}
	}
}

func words(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func when(holds bool, word string) string { return map[bool]string{true: word}[holds] }

func TestResults(t *testing.T) {
	kinds := map[LastingKind]string{Kept: "kept", InnerResponse: "response", ReadCloser: "reader", StoodIn: "stand-in"}
	cases := make(map[string]string)
	for result, want := range map[string]string{
		"*Record": "", "[]Order": "opaque", "*Message": "", "Scratch": "", "map[string]any": "", "*Command": "",
		"Month": "opaque", "Address": "opaque", "any": "opaque", "Loose": "opaque", "Entry": "opaque", "SQLResult": "opaque",
		"Session": "opaque open",

		"*Page": "kept:r open", "*Cycle": "kept:r open", "Lazy": "kept:r open", "func()": "kept:r open", "Ctx": "kept:r open",
		"*Conn": "kept:r open", "[]*Conn": "kept:r open", "map[int]Lease": "kept:r open", "*Watcher": "kept:r open",
		"Bucket": "kept:r open", "Sealed": "kept:r open", "Seq": "kept:r open",
		"Lister": "stand-in:r open", "Rows": "stand-in:r never-nil open",
		"*Download": "reader:r.Object.Body open", "Mixed": "reader:r.Body kept:r open", "*Reply": "response:r.Response open",
		"*Object": "kept:r lazy open",
		"*SQLRow": "kept:r needs-context open", "*Embeds": "kept:r needs-context open", "[]Wraps": "kept:r needs-context open",
	} {
		cases["(Ctx) ("+result+", error)"] = want
	}
	table(t, func(s *Shape) (text string) {
		for _, l := range s.Lasting {
			text = words(text, kinds[l.Kind]+":"+l.Text("r"), when(l.Lazy, "lazy"))
		}
		return words(text, when(s.Opaque != nil, "opaque"), when(len(s.Failed) > 0, "never-nil"), when(s.NeedsContext, "needs-context"), s.Covers())
	}, cases)
}

func TestUndos(t *testing.T) {
	cases := make(map[string]string)
	for results, want := range map[string]string{
		"*Record": "", "*Page": "", "*Job": "", "<-chan struct{}": "",
		"*Handle": "r.Rollback", "Lister": "r.Stop", "Cancel": "r", "*Download": "r.Object.Body.Close",
		"[]*Conn": "r.Release", "map[int]Lease": "r.Release",
		"<-chan int": "partial", "Seq": "partial", "*Watcher": "partial", "Subscription": "partial",
		"string, func()": "unknown:r", "*Delivery": "unknown:r.Ack", "[]Delivery": "unknown:r.Ack",
	} {
		cases["(Ctx) ("+results+", error)"] = want
	}
	table(t, func(s *Shape) (text string) {
		for _, undo := range s.Undos {
			text = words(text, undo.Text("r"))
			if undo.Method != nil {
				text += "." + undo.Method.Name()
			}
		}
		if s.UnknownFunc != nil {
			text = words(text, "unknown:"+s.UnknownFunc.Text("r"))
		}
		return words(text, when(s.Partial, "partial"))
	}, cases)
}

func TestOnlyResult(t *testing.T) {
	forms := map[ErrorForm]string{NoError: "none", Carried: "carried", Inside: "inside"}
	table(t, func(s *Shape) string {
		return words(forms[s.Error], when(s.AsksErr, "asked"), when(len(s.Failed) > 0, "never-nil"), s.Covers(), when(s.WhyUnguarded("M") != "", "unguarded"))
	}, map[string]string{
		"(Ctx) *Single":     "inside asked",
		"(Ctx) *SQLRow":     "inside asked all",
		"(Ctx) Row":         "inside never-nil all",
		"(Ctx) Batch":       "inside never-nil all",
		"(Ctx) Rows":        "inside asked never-nil open",
		"(Ctx) Names":       "inside never-nil open",
		"(*Charge) *Single": "inside asked",
		"(Ctx) *Command":    "carried",
		"(Ctx) *Scan":       "carried unguarded",
		"() *Single":        "none unguarded",
		"() Pipeliner":      "none unguarded",
		"(Ctx) Pipeliner":   "none unguarded",
		"(Ctx) SQLResult":   "none unguarded",
		"(Ctx) Ctx":         "none open unguarded",
	})
}

func TestRoles(t *testing.T) {
	roles := map[Role]string{Reports: "reports", Advances: "advances", Exhausts: "exhausts", Receives: "receives", Finishes: "finishes", Ends: "ends"}
	table(t, func(s *Shape) (text string) {
		for _, m := range s.Lasting[0].StandIn.Methods {
			text = words(text, when(m.Role != Passes, m.Name()+":"+roles[m.Role]))
		}
		return text
	}, map[string]string{
		"(Ctx) (Rows, error)":       "Close:ends Err:reports Next:exhausts",
		"(Ctx) (Sets, error)":       "Close:ends Err:reports Next:advances",
		"(Ctx) (Lister, error)":     "Stop:ends",
		"(Ctx) (Connection, error)": "Close:ends",
		"(Ctx) Row":                 "Scan:finishes",
		"(Ctx) Batch":               "Close:ends Exec:receives",
	})
}

func TestArguments(t *testing.T) {
	kinds := map[ConsumedKind]string{
		Reader: "reader", Callback: "callback", Feed: "feed", Fixed: "fixed", Many: "many", Anything: "anything", Visitor: "visitor", Filled: "filled",
	}
	table(t, func(s *Shape) (text string) {
		for _, c := range s.Consumed {
			text = words(text, kinds[c.Kind]+":"+c.Text("p"))
		}
		if s.ContextField != nil {
			text = words(text, "context:"+s.ContextField.Text("p"))
		}
		return words(text, when(s.Commands != nil, "command"))
	}, map[string]string{
		"(*Conn, int, string) error":                              "",
		"(Order, *Message, Entry, []Option, *Conn, ...any) error": "filled:p filled:p filled:p filled:p",

		"(*Order) (int, error)":  "filled:p",
		"(Encoder) error":        "visitor:p",
		"(Option) error":         "visitor:p",
		"(...Sink) error":        "many:p",
		"(*Order) error":         "filled:p",
		"(*Report) (int, error)": "filled:p",
		"(*[]Order) error":       "filled:p",
		"(map[int]int) error":    "filled:p",
		"(Source) error":         "feed:p",
		"(Seq) error":            "feed:p",
		"([]Source) error":       "many:p",
		"([]Private) error":      "many:p",
		"(Sink) error":           "visitor:p",
		"(*Collector) error":     "visitor:p",
		"(Input) error":          "reader:p",
		"(*Upload) error":        "reader:p.Body fixed:p.Progress filled:p",
		"(Private) error":        "anything:p",
		"(any) error":            "anything:p",
		"(*Command) error":       "command",
		"(*Charge) (int, error)": "filled:p context:p.Params.Context",
	})
}

func TestCleanUp(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"Disconnect":       {"(Ctx) error": "clean-up"},
		"UnsubscribeAll":   {"() error": "clean-up"},
		"AbortTransaction": {"(Ctx) error": "clean-up"},
		"Unsubscribe":      {"(Ctx, ...string) error": "clean-up"},
		"Release":          {"(*Conn) error": "clean-up"},
		"Cancel":           {"() error": "clean-up", "(Ctx, string) error": "", "(Ctx, *Order) error": ""},
		"StopInstances":    {"(Ctx) error": ""},
	} {
		table(t, func(s *Shape) string { return when(s.WhyForwarded(name) != "", "clean-up") }, cases)
	}
}

func TestEachTypeIsVisitedOnce(t *testing.T) {
	const n = 60
	source := "package lib\nvar M func(*T0) (*T1, error)\n"
	for i := range n {
		source += fmt.Sprintf("type T%d struct{ Extra any", i)
		for j := range n {
			source += fmt.Sprintf("; F%d *T%[1]d", j)
		}
		source += "}\n"
	}
	walk := new(Walk)
	s := walk.Of(check(t, source).Scope().Lookup("M").Type().(*types.Signature), userPkg, nil)
	if s.Lasting != nil || walk.nodes.Len() > 2*n+1 {
		t.Errorf("%d live results, and %d nodes for %d structs", len(s.Lasting), walk.nodes.Len(), n)
	}
}
