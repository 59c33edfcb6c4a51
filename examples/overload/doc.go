// Package overload holds the annotations that docs/overload.md explains. Its
// tests put the generated wrappers under overload, most on a fake clock:
//
//	go test -v ./examples/overload
package overload

//go:generate go tool resilgen
