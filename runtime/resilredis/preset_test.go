package resilredis_test

import (
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/resilredis"
)

func TestRepliesAreClassified(t *testing.T) {
	for _, test := range []struct {
		answer              string
		transient, expected bool
	}{
		{answer: "$-1", expected: true},
		{answer: hangUp, transient: true},
		{answer: "-LOADING Redis is loading the dataset in memory", transient: true},
		{answer: "-READONLY You can't write against a read only replica.", transient: true},
		{answer: "-MASTERDOWN Link with MASTER is down", transient: true},
		{answer: "-TRYAGAIN Multiple keys request during rehashing of slot", transient: true},
		{answer: "-CLUSTERDOWN The cluster is down", transient: true},
		{answer: "-WRONGTYPE Operation against a key holding the wrong kind of value"},
		{answer: "-ERR the key LOADING is odd"},
	} {
		t.Run(test.answer, func(t *testing.T) {
			client := closing(t, redis.NewClient(&redis.Options{Addr: serve(t, test.answer).addr.String(), MaxRetries: -1}))
			err := client.Incr(t.Context(), "n").Err()
			if err == nil {
				t.Fatal("no error")
			}
			if got := resilredis.Transient(err); got != test.transient {
				t.Errorf("Transient(%v) = %v", err, got)
			}
			if got := resilredis.Preset.Expected(err); got != test.expected {
				t.Errorf("Expected(%v) = %v", err, got)
			}
		})
	}
}

func TestPoolTimeoutIsTransient(t *testing.T) {
	client := closing(t, redis.NewClient(&redis.Options{
		Addr: serve(t, ":1").addr.String(), MaxRetries: -1, PoolSize: 1, PoolTimeout: time.Millisecond,
	}))
	if err := closing(t, client.Conn()).Ping(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	if err := client.Incr(t.Context(), "n").Err(); !errors.Is(err, redis.ErrPoolTimeout) || !resilredis.Transient(err) {
		t.Errorf("got %v, want a transient pool timeout", err)
	}
}
