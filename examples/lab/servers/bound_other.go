//go:build !linux

package servers

import "syscall"

// boundToTest asks for nothing: only Linux can tie a child's life to its parent's.
func boundToTest(syscall.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
