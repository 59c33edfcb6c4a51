// Package resilimpl is what resilgen's generated wrappers and the adapter
// packages call: the declaration of a client's policies, and the call that
// applies them. Programs use package resil; names here change between releases,
// together with the generated code.
//
// Start reading at call.go, and go on to attempt.go. Packages resilarg and
// resilresult have what only some arguments and results need.
package resilimpl
