package resolve

import (
	"go/types"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// repeatResolver resolves idempotent, retry and hedge.
type repeatResolver struct{ *methodResolver }

func (m repeatResolver) idempotencyKey(a *scan.Annotation) *model.Key {
	key := m.pathKey(a, a.Keys["key"].Text)
	if key == nil {
		return nil
	}
	switch key.Path.Type.Underlying().(type) {
	case *types.Slice, *types.Map:
	default:
		if !shape.IsKey(key.Path.Type) {
			m.errorf(a, "name a string, a number, or an array or struct of those", "%s is a %s, which cannot be an idempotency key", key.Text, m.c.show(key.Path.Type))
			return nil
		}
	}
	return key
}

func (m repeatResolver) resolveIdempotent() {
	_, m.Idempotent = m.given[annotation.Idempotent]
	m.Idempotent = m.Idempotent || m.Readonly
	switch a := m.winner(annotation.Idempotent); {
	case a == nil || !a.Has("key"):
	case m.Readonly:
		m.errorf(a, "remove one of them", "%s is readonly, so it is idempotent without a key", m.Name)
	default:
		m.Key = m.idempotencyKey(a)
	}
}

// resolveRepeats resolves retry and hedge, which only an idempotent method may have.
func (m repeatResolver) resolveRepeats() {
	ownRetry, ownHedge := m.given[directive.Retry].Annotation, m.given[directive.Hedge].Annotation
	for _, own := range []*scan.Annotation{ownRetry, ownHedge} {
		if own != nil && own.Off {
			m.use(own)
		}
		if isOn(own) && !m.Idempotent {
			m.c.effective[effect{own, ""}] = true
			if !m.unsure {
				m.errorf(own, "add //resil:idempotent if that is safe, with key=<request id> if the server removes duplicates",
					"%s is %s but not idempotent: a second attempt could repeat its effect", m.Name, map[bool]string{true: "retried", false: "hedged"}[own == ownRetry])
			}
		}
	}
	if !m.Idempotent {
		return
	}
	if isOn(ownRetry) && hasDelay(ownHedge) {
		m.use(ownRetry)
		m.use(ownHedge)
		m.errorf(ownHedge, "remove one of them, or the hedge's delay", "%s has both retry and a hedge with a delay, and can have only one", m.Name)
		return
	}
	retried, hedged := m.stack.repeats()
	if retried {
		m.resolveRetry(sinceOff(m.stack.all(directive.Retry)))
	}
	if hedged {
		m.resolveHedge()
	}
}

func (m repeatResolver) resolveHedge() {
	if a := m.winner(directive.Hedge); a != nil {
		m.apply(a.Directive, a)
		m.markOwn(a)
	}
}

func (m repeatResolver) resolveRetry(all []*scan.Annotation) {
	m.inherit(all)
	if on := lastGiving(all, "on"); on != nil {
		m.RetryOn = m.errorList(on, on.Keys["on"].List)
	} else {
		m.RetryOn = []model.ErrorRef{transient}
	}
}
