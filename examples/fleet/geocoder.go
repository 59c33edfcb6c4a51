package main

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

//go:generate go tool resilgen

// Geocoder is a third party's API, which allows 300 calls a second from all our processes together.
//
//resil:timeout 1s
//resil:limit geocoder 300/s
type Geocoder interface {
	Locate(ctx context.Context, address string) error
}

// newRedis returns a client that leaves timeouts and retries to its caller.
func newRedis(addr string) *redis.Client {
	return redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true, MaxRetries: -1})
}

// share guards api as one of three processes.
func share(api Geocoder, rdb *redis.Client, timeout time.Duration) (Geocoder, *resil.Registry, error) {
	fleet, err := resilredis.NewFleet(rdb, resilredis.FleetConfig{
		Limits:  []string{"geocoder"},
		Share:   100.0 / 3,
		Timeout: timeout,
	})
	if err != nil {
		return nil, nil, err
	}
	reg := resil.NewRegistry(fleet.Option())
	geocoder, err := NewResilientGeocoder(reg, api)
	if err != nil {
		return nil, nil, err
	}
	return geocoder, reg, fleet.Verify(reg)
}
