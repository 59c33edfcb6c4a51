package radixclient

import (
	"context"

	"github.com/mediocregopher/radix/v4"
)

// Repository keeps lists of notes.
type Repository interface {
	Add(ctx context.Context, list, text string) error
	List(ctx context.Context, list string) ([]string, error)
	Next(ctx context.Context, counter string) (int, error)
}

// NewRepository returns one that is kept in Redis.
func NewRepository(client radix.Client) Repository { return repository{client} }

type repository struct{ client radix.Client }

func (r repository) Add(ctx context.Context, list, text string) error {
	return r.client.Do(ctx, radix.Cmd(nil, "RPUSH", list, text))
}

func (r repository) List(ctx context.Context, list string) ([]string, error) {
	var notes []string
	if err := r.client.Do(ctx, radix.Cmd(&notes, "LRANGE", list, "0", "-1")); err != nil {
		return nil, err // radix may still write to notes
	}
	return notes, nil
}

func (r repository) Next(ctx context.Context, counter string) (int, error) {
	var n int
	if err := r.client.Do(ctx, radix.Cmd(&n, "INCR", counter)); err != nil {
		return 0, err
	}
	return n, nil
}
