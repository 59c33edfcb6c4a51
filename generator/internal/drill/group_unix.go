//go:build unix

package drill

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives a test binary a process group, so that the servers which it starts can be ended with it.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// killGroup ends what a test that crashed has left running.
func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // as a rule the group is empty
}
