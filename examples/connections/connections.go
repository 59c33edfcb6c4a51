// Package connections has a policy for each kind of connection, as resilgen init --all
// writes them. Its tests run the guards against real servers, and measure what they cost.
package connections

import (
	"github.com/resilgen/resilgen/runtime/resilconnect"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilhttp"
	"github.com/resilgen/resilgen/runtime/resilpgx"
	"github.com/resilgen/resilgen/runtime/resilradix"
	"github.com/resilgen/resilgen/runtime/resilredis"
	"github.com/resilgen/resilgen/runtime/resilsql"
)

//go:generate go tool resilgen

//resil:client name=postgres preset=sql
//resil:timeout 10s mode=observe
//resil:breaker wait=5s
type postgresPolicy interface{ resilsql.Connection }

//resil:client name=pool preset=pgx
//resil:timeout 10s mode=observe
//resil:breaker wait=5s
type poolPolicy interface{ resilpgx.Connection }

//resil:client name=web preset=http
//resil:timeout 10s mode=observe
//resil:breaker
type webPolicy interface{ resilhttp.Connection }

//resil:client name=cache preset=redis
//resil:timeout 10s mode=observe
//resil:breaker
type cachePolicy interface{ resilredis.Connection }

//resil:client name=counters preset=radix
//resil:timeout 10s mode=observe
//resil:breaker
type countersPolicy interface{ resilradix.Connection }

//resil:client name=grpc preset=grpc
//resil:timeout 10s mode=observe
//resil:breaker
type grpcPolicy interface{ resilgrpc.Connection }

//resil:client name=connect preset=connect
//resil:timeout 10s mode=observe
//resil:breaker
type connectPolicy interface{ resilconnect.Connection }
