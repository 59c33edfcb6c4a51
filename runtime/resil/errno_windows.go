package resil

import "syscall"

// Winsock reports its own numbers, and package syscall has no names for these.
const wsaeNetDown, wsaeNetUnreach, wsaeConnRefused, wsaeHostDown, wsaeHostUnreach syscall.Errno = 10050, 10051, 10061, 10064, 10065

var connectionErrors = []error{
	syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE,
	wsaeConnRefused, syscall.WSAECONNRESET, syscall.WSAECONNABORTED, syscall.ERROR_BROKEN_PIPE,
	wsaeHostUnreach, wsaeNetUnreach, wsaeHostDown, wsaeNetDown,
}
