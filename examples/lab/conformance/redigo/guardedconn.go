package redigoclient

//go:generate go tool resilgen

// GuardedConn gives redigoclient.Conn its policies.
//
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect redis.ErrNil // and the library's other answers, which resilgen explain lists
//resil:method Do,DoWithTimeout,Flush,Receive,ReceiveWithTimeout timeout off // it has no context to carry a deadline
//resil:method DoContext timeout mode=observe // a command such as BLPOP waits for as long as it says; resilgen tune settles it
//resil:method Err,Send skip // it does not wait for the server
//resil:method ReceiveContext timeout off // it waits for a message
type GuardedConn interface {
	Conn
}
