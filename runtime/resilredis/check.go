package resilredis

import (
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// Check returns an error if next is a go-redis client whose options would
// defeat the policies. Once says that go-redis must send no command twice: some
// method is not idempotent, or has retry or hedge.
func Check(client string, next any, once bool) error {
	opts, ok := optionsOf(next)
	if !ok {
		return nil
	}
	var errs []error
	refuseIf := func(wrong bool, problem string) {
		if wrong {
			errs = append(errs, fmt.Errorf("resil: %s: go-redis would %s", client, problem))
		}
	}
	refuseIf(!opts.honoursContext, "ignore the timeouts: set ContextTimeoutEnabled: true in its options")
	refuseIf(!opts.setsDeadlines, "ignore the timeouts: set ReadTimeout and WriteTimeout to -1 in its options, not -2")
	refuseIf(once && opts.retries > 0, "add its own retries, of writes too: set MaxRetries: -1 in its options")
	refuseIf(once && opts.redirectsResend, "add its own retries, of writes too, because a cluster client spends its redirects on failures: "+
		"set NewClient: resilredis.NewClusterNode in its options, or MaxRedirects: -1, which stops it following MOVED and ASK")
	return errors.Join(errs...)
}

// options is what matters in the options of each kind of client.
type options struct {
	honoursContext  bool
	setsDeadlines   bool
	retries         int
	redirectsResend bool
}

// A read or write timeout of -2 tells go-redis never to set a deadline on a
// connection, not even the context's. A plain client then reports it as -1.
const (
	noDeadlines         time.Duration = -2
	noDeadlinesReported time.Duration = -1
)

func optionsOf(next any) (_ options, ok bool) {
	switch next := next.(type) {
	case interface{ Options() *redis.Options }:
		o := next.Options()
		return options{o.ContextTimeoutEnabled, min(o.ReadTimeout, o.WriteTimeout) > noDeadlinesReported, o.MaxRetries, false}, true
	case interface{ Options() *redis.ClusterOptions }:
		o := next.Options()
		return options{o.ContextTimeoutEnabled, min(o.ReadTimeout, o.WriteTimeout) > noDeadlines, o.MaxRetries, o.MaxRedirects > 0 && !sendsOnce(o.NewClient)}, true
	case interface{ Options() *redis.RingOptions }:
		o := next.Options()
		return options{o.ContextTimeoutEnabled, min(o.ReadTimeout, o.WriteTimeout) > noDeadlines, o.MaxRetries, false}, true
	}
	return options{}, false
}
