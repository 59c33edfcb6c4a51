package stripeclient

// GuardedCustomers gives stripeclient.Customers its policies.
//
//resil:timeout 80s // what the library's own client allows a call: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
//resil:method List timeout covers=open // limits getting the result, not reading it
type GuardedCustomers interface {
	Customers
}
