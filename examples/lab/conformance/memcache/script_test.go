package memcacheclient

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/bradfitz/gomemcache/memcache"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Client]{
		Serve: func(t *testing.T) string { return servers.Memcached(t).Addr },
		Dial: func(t *testing.T, addr string, own time.Duration) Client {
			client := memcache.New(addr)
			client.Timeout = cmp.Or(own, 5*time.Second)
			t.Cleanup(func() { _ = client.Close() })
			return client
		},
		OwnTimeout: suite.ShorterWins,
		Wrap:       func(reg *resil.Registry, plain Client) Client { return suite.Must(NewResilientClient(reg, plain)) },
		Work:       work,
		Held:       func(_ context.Context, c Client) []string { return []string{string(suite.Must(c.Get("notes")).Value)} },
		Write:      func(_ context.Context, c Client, text string) error { return c.Append(item("notes", text)) },
		Untimed:    true,
		Read:       func(_ context.Context, c Client) error { return suite.Err(c.Get("notes")) },
		Fault:      suite.Fault{Request: "gets notes", Reply: "SERVER_ERROR out of memory\r\n"},
	})
}

func item(key, value string) *memcache.Item { return &memcache.Item{Key: key, Value: []byte(value)} }

func work(_ context.Context, c Client, log *suite.Log) {
	log.OK("Set", errors.Join(c.Set(item("notes", "one")), c.Set(item("n", "1"))))
	n, err := c.Increment("n", 2)
	log.OK("Increment", err, n)
	log.Answer("Add", c.Add(item("notes", "again")))
	log.Answer("a bad key", c.Set(item("a key", "")))
	log.Answer("too large a value", c.Set(item("large", strings.Repeat("x", 2<<20))))
	for range 50 {
		log.Answer("a miss", suite.Err(c.Get("cold")))
	}
	got, err := c.Get("notes")
	log.OK("Get", err, got)
	log.OK("Append", c.Append(item("notes", "two")))
	log.Answer("CompareAndSwap", c.CompareAndSwap(got))
}
