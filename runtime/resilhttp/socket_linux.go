package resilhttp

import (
	"syscall"
	"time"
)

// tcpUserTimeout is TCP_USER_TIMEOUT of tcp(7), which package syscall has on only some architectures.
const tcpUserTimeout = 0x12

// limitUnacknowledged makes the kernel close a connection whose peer has not acknowledged what was sent for so long.
func limitUnacknowledged(conn syscall.RawConn, limit time.Duration) error {
	return conn.Control(func(fd uintptr) {
		// A socket that lacks the option works without it.
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, tcpUserTimeout, int(limit.Milliseconds()))
	})
}
