package resilredis_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

func TestRepliesAreClassified(t *testing.T) {
	for _, test := range []struct {
		answer string
		want   errinfo.Kind
	}{
		{"$-1", errinfo.Unknown}, // redis.Nil is an answer only where the library is known
		{"-LOADING Redis is loading the dataset in memory", errinfo.Transient},
		{"-READONLY You can't write against a read only replica.", errinfo.Transient},
		{"-MASTERDOWN Link with MASTER is down", errinfo.Transient},
		{"-TRYAGAIN Multiple keys request during rehashing of slot", errinfo.Transient},
		{"-CLUSTERDOWN The cluster is down", errinfo.Transient},
		{"-ERR max number of clients reached", errinfo.Transient},
		{"-OOM command not allowed when used memory > 'maxmemory'.", errinfo.Failure},
		{"-WRONGTYPE Operation against a key holding the wrong kind of value", errinfo.Answer},
		{"-BUSYGROUP Consumer Group name already exists", errinfo.Answer},
		{"-NOSCRIPT No matching script.", errinfo.Answer},
		{"-out of stock", errinfo.Answer},
		{"-ERR the key LOADING is odd", errinfo.Answer},
	} {
		t.Run(test.answer, func(t *testing.T) {
			client := closing(t, redis.NewClient(&redis.Options{Addr: serve(t, test.answer).addr.String(), MaxRetries: -1}))
			err := client.Incr(t.Context(), "n").Err()
			if err == nil {
				t.Fatal("no error")
			}
			if got := errinfo.KindOf(err); got != test.want {
				t.Errorf("%v is of kind %d, want %d", err, got, test.want)
			}
		})
	}
}

func TestHangUpIsTransient(t *testing.T) {
	client := closing(t, redis.NewClient(&redis.Options{Addr: serve(t, hangUp).addr.String(), MaxRetries: -1}))
	if err := client.Incr(t.Context(), "n").Err(); err == nil || !resilredis.Transient(err) {
		t.Errorf("got %v, want a transient error", err)
	}
}

func TestPoolTimeoutIsTransient(t *testing.T) {
	client := closing(t, redis.NewClient(&redis.Options{
		Addr: serve(t, ":1").addr.String(), MaxRetries: -1, PoolSize: 1, PoolTimeout: time.Millisecond,
	}))
	if err := closing(t, client.Conn()).Ping(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	if err := client.Incr(t.Context(), "n").Err(); err == nil || !resilredis.Transient(err) {
		t.Errorf("got %v, want a transient pool timeout", err)
	}
}
