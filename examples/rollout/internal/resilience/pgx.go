package resilience

import (
	"github.com/resilgen/resilgen/examples/rollout/policy"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilsql"
)

// Pgx guards SQL connections with the policy below.
var Pgx = resil.Must(newResilientPgxPolicy(Registry))

//resil:client name=pgx preset=sql
type pgxPolicy interface {
	resilsql.Connection
	policy.Internal
}
