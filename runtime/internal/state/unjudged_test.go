package state

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"
)

type refusal struct{ StatusCode int }

func (refusal) Error() string { return "secret" }

func TestUnjudgedErrorsAreCountedByWhatCouldListThem(t *testing.T) {
	var u Unjudged
	for _, err := range []error{
		errors.New("secret"), fmt.Errorf("secret: %w", &fs.PathError{Err: errors.New("secret")}), &fs.PathError{Err: fs.ErrClosed}, refusal{409},
	} {
		u.Count(err)
	}
	want := []UnjudgedError{{"*fs.PathError", "*fs.PathError", 2}, {"*errors.errorString", "ErrName", 1}, {"status 409", "409", 1}}
	if got := u.All(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for status := 400; status < 500; status++ {
		u.Count(refusal{status})
	}
	if all := u.All(); len(all) != keptTypes+1 || all[0] != (UnjudgedError{"other types", "ErrName", 94}) {
		t.Errorf("got %v", all)
	}
}
