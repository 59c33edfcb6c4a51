// Package stripeclient is stripe-go, as resilgen init wraps it.
package stripeclient
