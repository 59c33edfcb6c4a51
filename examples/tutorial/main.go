// Command quotes is the unguarded service that the tutorial starts from. It asks
// a bank for a rate three times, while that bank gets worse.
package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"time"
)

func main() {
	remote := new(unreliableBank)
	server := httptest.NewServer(remote)
	defer server.Close()

	var bank Bank = httpBank{server.URL}

	fmt.Println("healthy:", quote(bank))
	remote.failNext.Store(true)
	fmt.Println("one 503:", quote(bank))
	remote.hangs.Store(true)
	fmt.Println("hanging:", quote(bank))
}

// quote returns what a visitor sees who waits for at most five seconds.
func quote(bank Bank) string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	rate, err := bank.Rate(ctx, "EUR")
	switch {
	case ctx.Err() != nil:
		return "the visitor gave up"
	case err != nil:
		return err.Error()
	}
	return "1 EUR is " + rate + " USD"
}
