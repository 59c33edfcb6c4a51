package resilimpl

import (
	"fmt"
	"reflect"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// IsNil sees a nil pointer inside an interface too.
func IsNil(v any) bool {
	switch value := reflect.ValueOf(v); value.Kind() {
	case reflect.Pointer, reflect.Func, reflect.Chan, reflect.Slice, reflect.Map:
		return value.IsNil()
	default:
		return v == nil
	}
}

// NotNil returns an error if the constructor argument called param is nil.
func NotNil(client, param string, arg any) error {
	if IsNil(arg) {
		return fmt.Errorf("resil: %s: %s is nil", client, param)
	}
	return nil
}

// A Declaration collects one client's policies for [Register].
type Declaration struct{ client *state.Declaration }

// Budget sets the client's retry budget, which is otherwise [DefaultBudget].
func (d *Declaration) Budget(share Percent) { d.client.Budget(share) }

// Method declares one guarded method.
func (d *Declaration) Method(name string, p Policy) Method {
	m := new(method)
	d.client.Add(&m.Method, name, p)
	m.errs = m.standingErrors()
	return Method{state: m}
}

// Register is called by generated constructors. It runs declare, which fills in
// the generated struct P, unless the wrapper joins an earlier one's. A failed
// registration leaves the registry as it was.
func Register[P any](reg *resil.Registry, name string, declare func(*P, *Declaration), opts ...resil.Option) (*P, error) {
	if reg == nil || state.Of(reg) == nil {
		return nil, fmt.Errorf("resil: %s: the registry is nil; make one with resil.NewRegistry", name)
	}
	declared, shared := name, false
	for _, opt := range opts {
		if opt != nil {
			name, shared = opt(name, shared)
		}
	}
	if name == "" {
		return nil, fmt.Errorf("resil: %s: resil.WithName was given an empty name", declared)
	}

	r := state.Of(reg)
	r.Lock()
	defer r.Unlock()
	if earlier, ok := r.Clients[name]; ok {
		return join[P](earlier, shared)
	}
	handles := new(P)
	if err := r.Register(name, handles, func(d *state.Declaration) { declare(handles, &Declaration{d}) }); err != nil {
		return nil, err
	}
	return handles, nil
}

func join[P any](earlier *state.Client, shared bool) (*P, error) {
	if !shared {
		return nil, fmt.Errorf("resil: a client named %s is registered already: pass resil.WithName(...) if this wrapper "+
			"is for another dependency, or resil.Shared() if it is for the same one", earlier.Name)
	}
	handles, ok := earlier.Handles.(*P)
	if !ok {
		return nil, fmt.Errorf("resil: the client named %s wraps another interface, so resil.Shared() cannot join it: "+
			"pass resil.WithName(...)", earlier.Name)
	}
	return handles, nil
}
