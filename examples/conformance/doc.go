// Package conformance checks resilgen against each client library that it
// describes, on real servers. It is a module of its own, so that the project's
// other tests need none of them.
package conformance
