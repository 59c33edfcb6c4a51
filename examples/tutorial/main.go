// Command quotes is the unguarded service that the tutorial starts from. It asks
// a bank for a rate three times, while that bank gets worse.
package main

import (
	"context"
	"errors"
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

// quote returns what a visitor sees who hangs up after three seconds.
func quote(bank Bank) string {
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	defer time.AfterFunc(3*time.Second, hangUp).Stop()
	rate, err := bank.Rate(ctx, "EUR")
	switch {
	case ctx.Err() != nil:
		return "the visitor gave up"
	case errors.Is(err, context.DeadlineExceeded):
		return "the bank is not answering"
	case err != nil:
		return err.Error()
	}
	return "1 EUR is " + rate + " USD"
}
