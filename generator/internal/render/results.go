package render

import (
	"go/types"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/templates"
)

// holds say what the runtime is given a result for. It has nothing to do with one that is merely kept.
var holds = map[shape.LastingKind]templates.Hold{
	shape.InnerResponse: {Func: "resilhttp.Inspect"},
	shape.Response:      {Func: "resilhttp.Hold"},
	shape.ReadCloser:    {Func: "resilresult.WatchReader", Replaces: true},
	shape.Stream:        {Func: "resilgrpc.HoldStream", Replaces: true},
	shape.ServerStream:  {Func: "resilgrpc.HoldServerStream", Replaces: true},
	shape.ClientStream:  {Func: "resilgrpc.HoldClientStream", Replaces: true},
	shape.BidiStream:    {Func: "resilgrpc.HoldBidiStream", Replaces: true},
}

var forms = map[shape.ErrorForm]templates.Form{shape.Carried: templates.Carried, shape.Inside: templates.Inside, shape.Yielded: templates.Yielded}

func (r renderer) results(g *templates.Guard, m *model.Method) {
	s := m.Shape
	if m.RetriesInScan() {
		g.Form, g.Values = templates.Scanned, []string{r.Type(s.Values[0])}
		return
	}
	g.Form, g.AsksErr = forms[s.Error], s.AsksErr
	if s.Error == shape.Yielded {
		g.Values = []string{r.Type(s.Element())}
		if seq := s.Values[0]; !shape.Is(seq, "iter", "Seq2") && shape.IsNamed(seq) {
			g.NamedSeq = r.Type(seq)
		}
		return
	}
	for _, t := range s.Values {
		g.Values = append(g.Values, r.Type(t))
	}
	r.undos(g, m)
	r.holds(g, m)
	for _, i := range slices.Sorted(maps.Keys(s.Failed)) {
		g.Failed = append(g.Failed, templates.Failed{Result: i, StandIn: r.failure(s.Failed[i]), CanBeEmpty: s.Failed[i].CanBeEmpty()})
	}
}

// undos says how the results of an attempt are taken back.
func (r renderer) undos(g *templates.Guard, m *model.Method) {
	s, register := m.Shape, templates.Func("resilresult.Undo")
	if s.UnknownFunc != nil {
		register = "resilresult.OnDiscard"
	}
	for _, undo := range s.Undos {
		view := templates.Undo{Path: path(undo.Path), Func: register, Test: templates.NotNil}
		if undo.Method != nil {
			sig := undo.Method.Signature()
			view.Method, view.TakesContext, view.Returns = undo.Method.Name(), sig.Params().Len() > 0, sig.Results().Len() > 0
		}
		if types.IsInterface(undo.Type) {
			view.Test = templates.NotZero
		} else if test := testFor(undo.Type); test != templates.NotNil && test != templates.NotEmpty {
			view.Test, view.ByAddress = templates.Always, shape.HoldsLock(undo.Type)
		}
		g.Undos = append(g.Undos, view)
	}
	for i, t := range s.Values {
		if m.Async() && types.IsInterface(t) && !slices.ContainsFunc(s.Undos, func(undo shape.Undo) bool { return undo.Root == i }) {
			g.Closable = append(g.Closable, i)
		}
	}
}

// holds puts a stand-in only where the wrapper has to see inside a result: for
// its outcome, for its end under covers=all, or for its commit.
func (r renderer) holds(g *templates.Guard, m *model.Method) {
	s, all := m.Shape, m.Policy.Timeout.Covers == resilimpl.CoversAll
	var watched, unwatched, lazy bool
	for _, l := range s.Lasting {
		hold := holds[l.Kind]
		hold.Path = path(l.Path)
		if l.Kind == shape.StoodIn && (all || l.StandIn.SeesOutcome()) {
			hold.Follower = r.follower(l.StandIn)
		}
		if hold.Follower != nil || hold.Func != "" && (all || l.Kind != shape.ReadCloser) {
			g.Holds = append(g.Holds, hold)
		}
		kept := l.Kind == shape.Kept || l.Kind == shape.InnerResponse
		watched, unwatched, lazy = watched || !kept, unwatched || kept, lazy || l.Lazy
	}
	if all && watched && unwatched {
		g.Notes = append(g.Notes, "resilresult.Unwatched")
	}
	if lazy {
		g.Notes = append(g.Notes, "resilresult.Lazy")
	}
	for _, i := range slices.Sorted(maps.Keys(s.Transactions)) {
		if tx := s.Transactions[i]; tx != nil && m.Write != nil {
			g.Holds = append(g.Holds, templates.Hold{Path: templates.Path{Root: i}, Committer: r.committer(tx)})
		}
	}
}

func (r renderer) committer(s *shape.StandIn) *templates.StandIn {
	view := r.standIn(s)
	if view.Committer == "" {
		view.Committer = r.declare("committing", s.Type)
	}
	for i, m := range s.Methods {
		view.Methods[i].Commits = shape.IsCommit(m.Name())
	}
	return view
}

var tells = map[shape.Role]string{
	shape.Reports: "Reported", shape.Advances: "Advanced", shape.Exhausts: "Exhausted", shape.Receives: "Received",
	shape.Finishes: "Finished", shape.Ends: "Ended", shape.Stops: "Stopped",
}

func (r renderer) standIn(s *shape.StandIn) *templates.StandIn {
	if i := slices.IndexFunc(r.extras.standInTypes, func(t types.Type) bool { return types.Identical(t, s.Type) }); i >= 0 {
		return r.extras.standIns[i]
	}
	view := &templates.StandIn{Type: r.Type(s.Type)}
	for _, m := range s.Methods {
		method := r.function(m.Signature())
		method.Name = m.Name()
		view.Methods = append(view.Methods, templates.StandInMethod{Method: method})
	}
	r.extras.standInTypes, r.extras.standIns = append(r.extras.standInTypes, s.Type), append(r.extras.standIns, view)
	return view
}

func (r renderer) follower(s *shape.StandIn) *templates.StandIn {
	view := r.standIn(s)
	if view.Follower != "" {
		return view
	}
	view.Follower = r.declare("followed", s.Type)
	for name, sees := range map[string]bool{"SeesEnd": s.SeesEnd(), "SeesOutcome": s.SeesOutcome(), "SeesRows": s.Has(shape.Advances)} {
		if sees {
			view.Sees = append(view.Sees, name)
		}
	}
	slices.Sort(view.Sees)
	for i, m := range s.Methods {
		view.Methods[i].Tells, view.Methods[i].Ends = tells[m.Role], m.Role == shape.Ends || m.Role == shape.Stops
		view.Methods[i].Waits = s.SeesOutcome() && !slices.Contains([]shape.Role{shape.Passes, shape.Reports, shape.Stops}, m.Role)
	}
	return view
}

func (r renderer) failure(s *shape.StandIn) *templates.StandIn {
	view := r.standIn(s)
	if view.Failure != "" {
		return view
	}
	view.Failure = r.declare("failed", s.Type)
	for i, m := range s.Methods {
		for n := range m.Signature().Results().Len() {
			view.Methods[i].Failures = append(view.Methods[i].Failures, r.failedValue(m.Signature().Results().At(n).Type(), m.Inner[n]))
		}
	}
	return view
}

// failedValue avoids the zero values that would block or panic a loop.
func (r renderer) failedValue(t types.Type, inner *shape.StandIn) templates.FailedValue {
	channel, isChannel := t.Underlying().(*types.Chan)
	switch {
	case shape.IsError(t):
		return templates.FailedValue{}
	case inner != nil:
		return templates.FailedValue{StandIn: r.failure(inner)}
	case isChannel && channel.Dir() == types.RecvOnly:
		return templates.FailedValue{ChannelOf: r.Type(channel.Elem())}
	case shape.IsSeq(t):
		return templates.FailedValue{Expr: r.Type(t.Underlying()) + " {}"}
	}
	return templates.FailedValue{Expr: r.Zero(t)}
}
