//go:build !unix

package servers

import (
	"syscall"
	"testing"
)

// dropRoot does nothing where there is no root.
func dropRoot(testing.TB, *syscall.SysProcAttr, string) {}
