// Package resilarg is what generated code calls for the arguments that need
// looking after: those that an attempt may use up, those that hold a context,
// and those that are keys. A program whose arguments are plain does not link it.
package resilarg

import (
	"io"

	"github.com/resilgen/resilgen/runtime/internal/rewind"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Callback watches a function that the caller passes. Once that has been
// called, the call is not repeated, and its own error counts as expected.
type Callback = rewind.Callback

// Reader winds the reader in *param back for each attempt. If it cannot seek, the call is not repeated.
func Reader[R io.Reader](param *R) resilimpl.Argument {
	return rewind.NewReader(param, resilimpl.IsNil(*param))
}

// Writer watches the writer in *param. Once that has been written to or closed, the call is not repeated.
func Writer[W io.Writer](param *W) resilimpl.Argument { return rewind.NewWriter(param) }

// Unchanged watches all in v that is exported and lies beside no lock. Once an attempt has changed
// that, the call is not repeated. Fields with the ignored names may change, and keep what they are given.
func Unchanged(v any, ignored ...string) resilimpl.Argument { return rewind.NewUnchanged(v, ignored) }
