package servers

import "syscall"

// boundToTest has the kernel stop the program if the test binary dies without
// cleaning up, as it does on a timeout.
func boundToTest(stop syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: stop}
}
