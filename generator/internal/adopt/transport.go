package adopt

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// This file is for the clients that are better guarded beneath their methods than at them.

// toTransport says how to guard an SDK at its transport.
const toTransport = "give it an *http.Client of your own, and run resilgen init --all --wire, which guards that client's transport"

// isHTTPSDK reports whether the client is another module's, has no description, and is built on net/http.
func (a *adoption) isHTTPSDK() bool {
	if !a.isForeign() || library.Declaring(a.object.Pkg().Path()) != nil || slices.ContainsFunc(a.methods, func(m method) bool { return a.isGenerated(m.fn) && m.libraries != nil }) {
		return false
	}
	isHTTP := func(t *types.Named) bool {
		return shape.Is(t, "net/http", "Client") || shape.Is(t, "net/http", "RoundTripper")
	}
	if !types.IsInterface(a.object.Type()) {
		return holds(a.object.Type(), connDepth, isHTTP)
	}
	// An interface shows no fields, and its implementation is often unexported, so what its package imports has to do.
	return a.program.Imports(a.object.Pkg().Path(), "net/http") && !slices.ContainsFunc(a.methods, func(m method) bool { return m.shape.Request != shape.None })
}

// checkWorthWrapping refuses a client whose wrapper would only seem to guard it. Methods that are asked for by name are not in doubt.
func (a *adoption) checkWorthWrapping() error {
	if a.Methods != nil || library.Declaring(a.object.Pkg().Path()) != nil {
		return nil
	}
	guarded := slices.DeleteFunc(slices.Clone(a.methods), func(m method) bool { return !m.guarded })
	var problem, advice string
	switch {
	case !slices.ContainsFunc(guarded, func(m method) bool { return !m.isGetter() }):
		problem, advice = "all that it could guard is getters, such as "+guarded[0].fn.Name(), "wrap the type that makes the calls"
	case a.isHTTPSDK() && !slices.ContainsFunc(guarded, func(m method) bool { return m.shape.HasContext() }):
		problem = "none of its calls takes a context, so none could have a timeout"
	default:
		return nil
	}
	if a.isHTTPSDK() {
		advice = toTransport
	}
	return fmt.Errorf("%s.%s cannot usefully be wrapped, because %s: %s, or name the methods with --methods", a.object.Pkg().Name(), a.object.Name(), problem, advice)
}

// isGetter reports whether a method takes nothing, not even a context, and returns something.
func (m method) isGetter() bool { return m.shape.Params().Len() == 0 && len(m.shape.Values) > 0 }

// transportAdvice leads from an SDK's methods to its transport, or is "".
func (a *adoption) transportAdvice() string {
	if !a.isHTTPSDK() {
		return ""
	}
	return fmt.Sprintf("\n%s is built on net/http, and may hide a response's status, its host or its own retries from a wrapper.\n"+
		"To see those, %s.\n", a.object.Name(), toTransport)
}
