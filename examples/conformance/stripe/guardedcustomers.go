package stripeclient

// GuardedCustomers gives stripeclient.Customers its policies.
//
//resil:timeout 10s // long enough to cut no healthy call: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
//resil:method List timeout covers=open // limits getting the result, not reading it
type GuardedCustomers interface {
	Customers
}
