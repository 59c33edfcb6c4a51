// Package sqlclient guards database/sql, and the queries that sqlc has generated.
package sqlclient

import (
	"database/sql"

	"github.com/resilgen/resilgen/examples/clients/sql/store"
	"github.com/resilgen/resilgen/runtime/resil"
)

//go:generate go tool resilgen

// Accounts runs single statements, outside any transaction.
//
//resil:timeout 5s
//resil:retry backoff=50ms
//resil:breaker database
//resil:pool database size=10 queue=50
//resil:method GetAccount,ListAccounts idempotent
type Accounts interface{ store.Querier }

// NewAccounts returns the guarded queries.
func NewAccounts(reg *resil.Registry, db *sql.DB) (Accounts, error) {
	return NewResilientAccounts(reg, store.New(db))
}
