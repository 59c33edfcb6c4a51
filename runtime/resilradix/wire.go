package resilradix

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/mediocregopher/radix/v4/resp"
	"github.com/mediocregopher/radix/v4/resp/resp3"

	"github.com/resilgen/resilgen/runtime/internal/rediscommand"
)

// request is the commands of one round trip, as they are sent. An action does not show its
// commands in any other way, and these bytes can outlive a caller who goes on to reuse it.
type request struct {
	options  *resp.Opts // which are not safe for concurrent use
	encoded  []byte
	commands int // zero if there are none, or they are not in the usual form
	blocks   bool
	isPing   bool
}

func (r *request) Write(p []byte) (int, error) {
	r.encoded = append(r.encoded, p...)
	return len(p), nil
}

func (r *request) MarshalRESP(w io.Writer, _ *resp.Opts) error {
	_, err := w.Write(r.encoded)
	return err
}

// encode replaces what r holds.
func (r *request) encode(commands any) error {
	*r = request{options: r.options, encoded: r.encoded[:0]}
	if err := resp3.Marshal(r, commands, r.options); err != nil {
		return err
	}
	words := make([][]byte, 0, 8)
	for rest := r.encoded; len(rest) > 0; r.commands++ {
		words, rest = cutCommand(words[:0], rest)
		if words == nil {
			r.commands = 0
			return nil
		}
		r.isPing = r.commands == 0 && bytes.EqualFold(words[0], []byte("ping"))
		r.blocks = r.blocks || rediscommand.Blocks(string(words[0]), func(option string) bool {
			return slices.ContainsFunc(words, func(word []byte) bool { return bytes.EqualFold(word, []byte(option)) })
		})
	}
	return nil
}

const lineEnd = "\r\n"

// cutCommand appends the words of the array of strings that text starts with. It returns nil for any other text.
func cutCommand(words [][]byte, text []byte) (_ [][]byte, rest []byte) {
	count, rest := cutLength(text, '*')
	if count < 1 {
		return nil, nil
	}
	for range count {
		var size int
		size, rest = cutLength(rest, '$')
		if size < 0 || size > len(rest)-len(lineEnd) {
			return nil, nil
		}
		words, rest = append(words, rest[:size]), rest[size+len(lineEnd):]
	}
	return words, rest
}

// cutLength reads a line such as $5. The length is negative if text starts with none.
func cutLength(text []byte, prefix byte) (length int, rest []byte) {
	end := bytes.IndexByte(text, lineEnd[0])
	if end < 1 || text[0] != prefix || !bytes.HasPrefix(text[end:], []byte(lineEnd)) {
		return -1, nil
	}
	length, err := strconv.Atoi(string(text[1:end]))
	if err != nil {
		return -1, nil
	}
	return length, text[end+len(lineEnd):]
}

// reply stands between radix's reader and the receiver of a caller who may leave.
// radix decodes a late reply into the receiver all the same, after the caller has gone on.
type reply struct {
	ctx     context.Context
	into    any
	count   int // of the commands that it answers
	claimed atomic.Bool
}

// claim reports whether it is the first: the reader claims the receiver to fill it, and the caller to leave with it.
func (r *reply) claim() bool { return r.claimed.CompareAndSwap(false, true) }

func (r *reply) UnmarshalRESP(from resp.BufferedReader, options *resp.Opts) error {
	if _, err := from.Peek(1); err != nil {
		return err
	}
	if r.ctx.Err() == nil && r.claim() {
		return resp3.Unmarshal(from, r.into, options)
	}
	for range r.count {
		err := resp3.Unmarshal(from, nil, options)
		if err != nil && !errors.As(err, new(resp.ErrConnUsable)) {
			return err
		}
	}
	return errDropped
}

// errDropped has the type of a server's error, after which radix does not look for the reply again.
var errDropped = resp.ErrConnUsable{Err: resp3.SimpleError{S: "dropped"}}
