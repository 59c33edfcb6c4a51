//go:build !unix

package drill

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

func killGroup(*os.Process) {}
