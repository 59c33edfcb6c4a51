// Package policy holds the profiles that all our services share.
package policy

// Internal is for calls between our own services.
//
//resil:profile enforce
//resil:timeout 300ms total=1s
//resil:retry
//resil:breaker
//resil:method Watch* timeout off
type Internal interface{}
