package resilredis_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

// knobs are the options that every kind of client has, and a cluster's redirects.
type knobs struct {
	honourContext bool
	readTimeout   time.Duration
	retries       int
	redirects     int
}

var kinds = map[string]func(addr string, k knobs) redis.UniversalClient{
	"plain": func(addr string, k knobs) redis.UniversalClient {
		return redis.NewClient(&redis.Options{
			Addr: addr, ContextTimeoutEnabled: k.honourContext, ReadTimeout: k.readTimeout, MaxRetries: k.retries,
		})
	},
	"ring": func(addr string, k knobs) redis.UniversalClient {
		return redis.NewRing(&redis.RingOptions{
			Addrs:                 map[string]string{"only": addr},
			ContextTimeoutEnabled: k.honourContext, ReadTimeout: k.readTimeout, MaxRetries: k.retries,
		})
	},
	"cluster": func(addr string, k knobs) redis.UniversalClient {
		return redis.NewClusterClient(&redis.ClusterOptions{
			Addrs: []string{addr}, MaxRedirects: k.redirects,
			ContextTimeoutEnabled: k.honourContext, ReadTimeout: k.readTimeout, MaxRetries: k.retries,
		})
	},
}

func wantFix(t *testing.T, err error, fix string) {
	t.Helper()
	if (err == nil) != (fix == "") || err != nil && !strings.Contains(err.Error(), fix) {
		t.Errorf("Check returned %v, want the fix %q", err, fix)
	}
}

func TestCheckRefusesTheClientsThatRepeatAWrite(t *testing.T) {
	for _, test := range []struct {
		name, kind         string
		retries, redirects int
		sent               int64
		fix                string
	}{
		{name: "by default", kind: "plain", sent: 4, fix: "MaxRetries: -1"},
		{name: "without retries", kind: "plain", retries: -1, sent: 1},
		{name: "by default", kind: "ring", sent: 4, fix: "MaxRetries: -1"},
		{name: "without retries", kind: "ring", retries: -1, sent: 1},
		{name: "without retries", kind: "cluster", retries: -1, sent: 4, fix: "NewClient: resilredis.NewClusterNode"},
		{name: "without redirects", kind: "cluster", redirects: -1, sent: 1},
		{name: "with retries", kind: "cluster", retries: 1, redirects: -1, sent: 2, fix: "MaxRetries: -1"},
	} {
		t.Run(test.kind+" "+test.name, func(t *testing.T) {
			server := serve(t, hangUp)
			client := closing(t, kinds[test.kind](server.addr.String(),
				knobs{honourContext: true, retries: test.retries, redirects: test.redirects}))
			err := client.Incr(t.Context(), "n").Err()
			if sent := server.incrs.Load(); sent != test.sent {
				t.Errorf("go-redis sent INCR %d times and returned %v, want %d times", sent, err, test.sent)
			}
			wantFix(t, resilredis.Check("cache", client, true), test.fix)
			wantFix(t, resilredis.Check("cache", client, false), "")
		})
	}
}

func TestClusterNodesSendOnlyWhatWasNotCarriedOut(t *testing.T) {
	ways := map[string]func(context.Context, *redis.ClusterClient) error{
		"a command": func(ctx context.Context, c *redis.ClusterClient) error { return c.Incr(ctx, "n").Err() },
		"a pipeline": func(ctx context.Context, c *redis.ClusterClient) error {
			_, err := c.Pipelined(ctx, func(p redis.Pipeliner) error { return p.Incr(ctx, "n").Err() })
			return err
		},
	}
	for name, incr := range ways {
		for answer, once := range map[string]bool{hangUp: true, staySilent: true, "-TRYAGAIN rehashing": false} {
			t.Run(name+" "+answer, func(t *testing.T) {
				server := serve(t, answer)
				client := closing(t, redis.NewClusterClient(&redis.ClusterOptions{
					Addrs: []string{server.addr.String()}, ContextTimeoutEnabled: true, ReadTimeout: 300 * time.Millisecond, NewClient: resilredis.NewClusterNode,
				}))
				wantFix(t, resilredis.Check("cache", client, true), "")
				err := incr(t.Context(), client)
				if sent := server.incrs.Load(); (sent == 1) != once || err == nil || !resilredis.Transient(err) && !resil.Transient(err) {
					t.Errorf("INCR was sent %d times, and returned %v", sent, err)
				}
			})
		}
	}
}

func TestCheckRefusesTheClientsThatIgnoreADeadline(t *testing.T) {
	const deadline = 200 * time.Millisecond
	for kind, dial := range kinds {
		for _, test := range []struct {
			name          string
			honourContext bool
			readTimeout   time.Duration
			fix           string
		}{
			{name: "as advised", honourContext: true, readTimeout: time.Hour},
			{name: "without a read timeout", honourContext: true, readTimeout: -1},
			{name: "by default", readTimeout: time.Hour, fix: "ContextTimeoutEnabled: true"},
			{name: "without socket deadlines", honourContext: true, readTimeout: -2, fix: "not -2"},
		} {
			t.Run(kind+" "+test.name, func(t *testing.T) {
				t.Parallel()
				client := closing(t, dial(serve(t, staySilent).addr.String(),
					knobs{honourContext: test.honourContext, readTimeout: test.readTimeout, retries: -1, redirects: -1}))
				wantFix(t, resilredis.Check("cache", client, false), test.fix)
				if err := client.Ping(t.Context()).Err(); err != nil {
					t.Fatal(err)
				}

				ctx, cancel := context.WithTimeout(t.Context(), deadline)
				defer cancel()
				returned := make(chan error, 1)
				go func() { returned <- client.Incr(ctx, "n").Err() }()
				if test.fix == "" {
					if err := <-returned; !resil.Transient(err) {
						t.Errorf("got %v, want a timeout", err)
					}
					return
				}
				select {
				case err := <-returned:
					// A busy machine may reach the deadline before the command is sent.
					if err != context.DeadlineExceeded { //nolint:errorlint // only that case gives the bare error
						t.Errorf("go-redis kept the deadline, with %v, so Check need not refuse it", err)
					}
				case <-time.After(2 * deadline):
				}
			})
		}
	}
}

func TestCheckAcceptsWhatHasNoOptions(t *testing.T) {
	wantFix(t, resilredis.Check("cache", struct{ redis.Cmdable }{}, true), "")
}
