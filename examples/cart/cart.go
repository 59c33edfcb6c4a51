// Package cart has a bug that only an outage shows, for a drill to find. It has no annotations.
//
//	go tool resilgen drill ./examples/cart
package cart

import (
	"context"
	"encoding/json"

	"github.com/redis/go-redis/v9"
)

// Store keeps each customer's cart in Redis.
type Store struct{ Redis *redis.Client }

// Items returns what is in a customer's cart.
func (s Store) Items(ctx context.Context, customer string) []string {
	items, err := s.load(ctx, customer)
	if err != nil {
		// This is meant for a cart that cannot be parsed. But it also runs when Redis fails to answer once.
		s.Redis.Del(ctx, customer)
	}
	return items
}

func (s Store) load(ctx context.Context, customer string) (items []string, _ error) {
	saved, err := s.Redis.Get(ctx, customer).Bytes()
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(saved, &items)
	return items, err
}
