package clienttest

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

// AllGuardedBut fails the test unless reg guards every method of interface I
// other than those forwarded, and the generated file lists those with a reason.
func AllGuardedBut[I any](t *testing.T, reg *resil.Registry, generated string, forwarded ...string) {
	t.Helper()
	source, err := os.ReadFile(generated)
	Check(t, err)
	guarded := make(map[string]bool)
	for _, method := range reg.Snapshot().Methods {
		guarded[method.Method] = true
	}
	var unguarded []string
	for method := range reflect.TypeFor[I]().Methods() {
		if guarded[method.Name] {
			continue
		}
		unguarded = append(unguarded, method.Name)
		if !regexp.MustCompile(`(?m)^//   - ` + method.Name + `: \w`).Match(source) {
			t.Errorf("%s is neither guarded nor listed in %s", method.Name, generated)
		}
	}
	if !slices.Equal(unguarded, forwarded) {
		t.Errorf("%v are forwarded, want %v", unguarded, forwarded)
	}
	t.Logf("%d methods are guarded, and %v forwarded", len(guarded), unguarded)
}
