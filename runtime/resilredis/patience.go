package resilredis

import (
	"context"
	"net"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// This file finds the timeouts that the program has given to go-redis, which the guard's must not shorten.

// defaultReadTimeout differs between versions. Any other ReadTimeout is the program's choice.
var defaultReadTimeout = sync.OnceValue(func() time.Duration {
	unused := redis.NewClient(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }})
	defer unused.Close()
	return unused.Options().ReadTimeout
})

// calledByWithTimeout reports whether go-redis is setting a hook up for the copy that [redis.Client.WithTimeout] makes.
// The copy shares the hook, and nothing that the hook is given then or later shows the copy or its options.
func calledByWithTimeout() bool {
	var callers [12]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		frame, more := frames.Next()
		if strings.HasSuffix(frame.Function, "go-redis/v9.(*Client).WithTimeout") {
			return true
		}
		if !more {
			return false
		}
	}
}
