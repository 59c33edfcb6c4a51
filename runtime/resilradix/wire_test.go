package resilradix

import (
	"testing"

	"github.com/mediocregopher/radix/v4/resp"
	"github.com/mediocregopher/radix/v4/resp/resp3"
)

// The guard itself is tested on a real server, in examples/connections.

func TestEncodeReadsTheCommands(t *testing.T) {
	const get, blocking = "*2\r\n$3\r\nGET\r\n$7\r\nblpop\r\n\r\n", "*2\r\n$5\r\nXRead\r\n$5\r\nBLOCK\r\n"
	got := request{options: resp.NewOpts()}
	for text, want := range map[string]request{
		"":                                      {},
		get:                                     {commands: 1},
		get + get:                               {commands: 2},
		"*1\r\n$4\r\nPING\r\n":                  {commands: 1, isPing: true},
		"*1\r\n$5\r\nXREAD\r\n":                 {commands: 1},
		get + blocking + get:                    {commands: 3, blocks: true},
		"PING\r\n":                              {},
		"*0\r\n":                                {},
		get + "*1\r\n$9\r\nGET\r\n":             {},
		"*1\r\n$9223372036854775807\r\nGET\r\n": {},
	} {
		err := got.encode(resp3.RawMessage(text))
		if err != nil || string(got.encoded) != text || got.commands != want.commands || got.blocks != want.blocks || got.isPing != want.isPing {
			t.Errorf("%q gives %+v and %v, want %+v", text, got, err, want)
		}
	}
}
