package render

import (
	"go/types"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/templates"
)

var holdKinds = map[shape.LastingKind]templates.HoldKind{
	shape.Kept: templates.Keep, shape.InnerResponse: templates.InnerResponse, shape.Response: templates.Response,
	shape.ReadCloser: templates.ReadCloser, shape.WriteCloser: templates.WriteCloser,
	shape.Seq: templates.Seq, shape.Seq2: templates.Seq2,
	shape.Stream: templates.Stream, shape.ServerStream: templates.ServerStream,
	shape.ClientStream: templates.ClientStream, shape.BidiStream: templates.BidiStream,
}

var forms = map[shape.ErrorForm]templates.Form{shape.Carried: templates.Carried, shape.Inside: templates.Inside, shape.Yielded: templates.Yielded}

func (r renderer) results(g *templates.Guard, m *model.Method) {
	s := m.Shape
	if g.InScan = m.RunsInScan(); g.InScan {
		return
	}
	if g.Form, g.AsksErr = forms[s.Error], s.AsksErr; s.Error == shape.Yielded {
		g.Values = []string{r.Type(s.Element())}
		if seq := s.Values[0]; !shape.Is(seq, "iter", "Seq2") && shape.IsNamed(seq) {
			g.NamedSeq = r.Type(seq)
		}
		return
	}
	for _, t := range s.Values {
		g.Values = append(g.Values, r.Type(t))
	}
	lasting := s.Lasting
	if m.Policy.Lasting && lasting == nil {
		lasting = s.Opaque
	}
	for _, l := range lasting {
		hold := templates.Hold{Path: path(l.Path), Kind: holdKinds[l.Kind]}
		if l.Kind == shape.StoodIn {
			hold.StandIn = r.follower(l.StandIn)
		} else if l.Lazy {
			hold.Kind = templates.KeepLazy
		}
		g.Holds = append(g.Holds, hold)
	}
	for _, i := range slices.Sorted(maps.Keys(s.Failed)) {
		g.Failed = append(g.Failed, templates.Failed{Result: i, StandIn: r.failure(s.Failed[i]), CanBeEmpty: s.Failed[i].CanBeEmpty()})
	}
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
