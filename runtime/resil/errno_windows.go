package resil

import "syscall"

// Winsock reports its own numbers, and package syscall has no name for this one.
const wsaeConnRefused syscall.Errno = 10061

var connectionErrors = []error{
	syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE,
	wsaeConnRefused, syscall.WSAECONNRESET, syscall.WSAECONNABORTED, syscall.ERROR_BROKEN_PIPE,
}
