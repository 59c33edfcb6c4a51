// Package resil is the runtime that resilgen's generated wrappers call.
//
// Programs use a small part of it: [NewRegistry], the constructor options
// [WithName] and [Shared], the errors ([ErrTimeout], [ErrOpen], [ErrPoolFull],
// [ErrRateLimited]), [Cause], [WithPriority] and [Registry.Snapshot]. The rest
// serves generated code and the adapter packages beside this one.
//
// A call passes through its policies in this order:
//
//	fallback( total( retry or hedge( breaker( limit( pool( timeout( next )))))))
//
// The package has no global state, and a registry starts no goroutine, so all
// of it works under testing/synctest.
package resil

// RegenerateIfUndefinedV2 ties generated code to this runtime. Every generated
// file refers to it, and its number changes when the two no longer fit, so the
// compiler's complaint says what to do: run go generate.
const RegenerateIfUndefinedV2 = true
