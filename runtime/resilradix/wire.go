package resilradix

import (
	"bytes"
	"context"
	"errors"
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
	encoded  resp3.RawMessage
	commands int // zero if there are none, or they are not in the usual form
	blocks   bool
	isPing   bool
}

func (p *pool) encode(commands any) (request, error) {
	options := p.options.Get().(*resp.Opts)
	defer p.options.Put(options)
	var encoded bytes.Buffer
	if err := resp3.Marshal(&encoded, commands, options); err != nil {
		return request{}, err
	}
	r := request{encoded: encoded.Bytes()}
	words := make([][]byte, 0, 8)
	for rest := encoded.Bytes(); len(rest) > 0; r.commands++ {
		words, rest = cutCommand(words[:0], rest)
		if words == nil {
			return request{encoded: r.encoded}, nil
		}
		r.isPing = r.commands == 0 && bytes.EqualFold(words[0], []byte("ping"))
		r.blocks = r.blocks || rediscommand.Blocks(string(words[0]), func(option string) bool {
			return slices.ContainsFunc(words, func(word []byte) bool { return bytes.EqualFold(word, []byte(option)) })
		})
	}
	return r, nil
}

const lineEnd = "\r\n"

// cutCommand appends the words of the array of strings that text starts with. It returns nil for any other text.
func cutCommand(words [][]byte, text []byte) (_ [][]byte, rest []byte) {
	count, rest := cutLength(text, "*")
	if count < 1 {
		return nil, nil
	}
	for range count {
		var size int
		size, rest = cutLength(rest, "$")
		if size < 0 || size > len(rest)-len(lineEnd) {
			return nil, nil
		}
		words, rest = append(words, rest[:size]), rest[size+len(lineEnd):]
	}
	return words, rest
}

// cutLength reads a line such as $5. The length is negative if text starts with none.
func cutLength(text []byte, prefix string) (length int, rest []byte) {
	line, rest, _ := bytes.Cut(text, []byte(lineEnd))
	digits, hasPrefix := bytes.CutPrefix(line, []byte(prefix))
	length, err := strconv.Atoi(string(digits))
	if !hasPrefix || err != nil {
		return -1, nil
	}
	return length, rest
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
