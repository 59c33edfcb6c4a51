//go:build !linux

package resilhttp

import (
	"syscall"
	"time"
)

// limitUnacknowledged leaves it to the system when to give up on a peer that acknowledges nothing.
func limitUnacknowledged(syscall.RawConn, time.Duration) error { return nil }
