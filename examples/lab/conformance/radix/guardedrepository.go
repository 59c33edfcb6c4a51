package radixclient

//go:generate go tool resilgen

// GuardedRepository gives radixclient.Repository its policies.
//
//resil:client preset=radix
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
type GuardedRepository interface {
	Repository
}
