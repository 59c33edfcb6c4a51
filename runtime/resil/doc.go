// Package resil is the part of resilgen's runtime that programs call.
//
// Annotate an interface, run go generate, and wrap the client where you
// construct it. The wrapper implements the same interface:
//
//	reg := resil.NewRegistry() // one for the program
//	inventory, err := NewResilientInventory(reg, plainInventory)
//
// The wrapper returns the implementation's own errors. When it stops a call
// itself, the error matches [ErrTimeout], [ErrOpen], [ErrPoolFull] or
// [ErrRateLimited].
//
//   - To see what the wrappers do: [Registry.Snapshot] and [Registry.Observe].
//   - To wrap one interface twice: [WithName] or [Shared].
//   - To rank calls in a busy pool: [WithPriority].
//   - In annotations: [Transient], [Rejected] and [Zero]. In a fallback: [Cause].
//
// A call passes through its policies in this order:
//
//	fallback( total( retry or hedge( breaker( limit( pool( timeout( next )))))))
//
// The package has no global state, and a registry starts no goroutine, so all
// of it works under testing/synctest.
package resil

// RegenerateIfUndefinedV3 ties generated code to this runtime. Every generated
// file refers to it, and its number changes when the two no longer fit, so the
// compiler's complaint says what to do: run go generate.
const RegenerateIfUndefinedV3 = true
