// Package resilimpl is what resilgen's generated wrappers and the adapter
// packages call: the declaration of a client's policies, and the call that
// applies them. Programs use package resil; names here change between releases,
// together with the generated code.
package resilimpl

func ptr[T any](v T) *T { return &v }
