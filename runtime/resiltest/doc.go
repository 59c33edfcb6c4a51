// Package resiltest shows what a wrapper does when its dependency misbehaves.
// An [Injector] puts faults beneath the policies of any generated client,
// [ForceBreaker] holds a breaker in a state, and a [Recorder] keeps events to
// assert on. All of it works under testing/synctest.
//
// Faults reach only a registry that was made with [Injector.Option]. No
// settings file or environment variable turns them on.
package resiltest
