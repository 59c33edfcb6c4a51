// Fleet is one of three processes that share a rate limit on Redis. It offers
// more calls than the whole fleet may make, and prints as JSON how many were
// admitted. Start three, and stop and start Redis while they run:
//
//	go run ./examples/fleet -redis 127.0.0.1:6379
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

func main() {
	addr := flag.String("redis", "", "the `address` of Redis (required)")
	length := flag.Duration("for", 30*time.Second, "how long to run")
	every := flag.Duration("every", time.Second, "how often to print")
	timeout := flag.Duration("timeout", resilredis.DefaultTimeout, "the limit on a round trip to Redis")
	flag.Parse()
	if *addr == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(os.Stdout, *addr, *length, *every, *timeout); err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
}

// report covers the time since the one before it.
type report struct {
	Time     time.Time `json:"time"`
	Admitted int       `json:"admitted"`
	Degraded bool      `json:"degraded"`
}

// freeGeocoder stands in for the third party.
type freeGeocoder struct{}

func (freeGeocoder) Locate(context.Context, string) error { return nil }

func run(out io.Writer, addr string, length, every, timeout time.Duration) error {
	rdb := newRedis(addr)
	defer rdb.Close()
	geocoder, reg, err := share(freeGeocoder{}, rdb, timeout)
	if err != nil {
		return err
	}
	admitted, reported := 0, time.Now()
	for start := time.Now(); time.Since(start) < length; {
		switch err := geocoder.Locate(context.Background(), "1 Main Street"); {
		case err == nil:
			admitted++
		case errors.Is(err, resil.ErrRateLimited):
			time.Sleep(2 * time.Millisecond)
		default:
			return err
		}
		if now := time.Now(); now.Sub(reported) >= every {
			if err := json.NewEncoder(out).Encode(report{now, admitted, reg.Snapshot().Limits[0].Degraded}); err != nil {
				return err
			}
			admitted, reported = 0, now
		}
	}
	return nil
}
