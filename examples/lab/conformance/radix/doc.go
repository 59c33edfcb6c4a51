// Package radixclient is a repository on radix, as resilgen init wraps it.
//
//	guardedrepository.go: resilgen init Repository --name GuardedRepository
package radixclient
