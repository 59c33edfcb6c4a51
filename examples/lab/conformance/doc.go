// Package conformance checks resilgen against each client library that it
// describes, with the real library and, where one can be had, the real server.
// It is a module of its own, so that the project's other tests need neither.
//
// Each directory holds what resilgen init wrote for one library, the wrapper,
// and a script for package suite to run. Its doc.go has the commands. To write
// them anew, for all libraries or for some:
//
//	GOWORK=off go test . -update
//	GOWORK=off go test . -update -only redis,nats
package conformance
