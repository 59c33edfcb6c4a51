package resilhttp

import (
	"bytes"
	"io"
	"strings"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Body is [resilimpl.Reader] for a reader that becomes the body of a request.
// [http.NewRequest] finds the length of a *bytes.Reader or *strings.Reader by
// its type, and would send a view of one in chunks, which some servers refuse.
// So later attempts get a copy of such a reader, with a position of its own.
func Body[R io.Reader](param *R) resilimpl.Argument {
	switch original := any(*param).(type) {
	case *bytes.Reader:
		if original != nil {
			return &copied[R, bytes.Reader]{param, *param, *original}
		}
	case *strings.Reader:
		if original != nil {
			return &copied[R, strings.Reader]{param, *param, *original}
		}
	}
	return resilimpl.Reader(param)
}

type copied[R io.Reader, T any] struct {
	param    *R
	original R
	unread   T
}

func (*copied[R, T]) Reusable() bool { return true }

func (c *copied[R, T]) Rewind() bool {
	unread := c.unread
	*c.param = any(&unread).(R)
	return true
}

func (c *copied[R, T]) Finish() { *c.param = c.original }
