// Package stripeclient is stripe-go, as resilgen init wraps it.
//
//	client.go: resilgen init github.com/stripe/stripe-go/v85/customer.Client
//	guardedcustomers.go: resilgen init Customers --name GuardedCustomers
package stripeclient
