package sqlclient

import (
	"context"
	"database/sql"
)

// DB is *sql.DB itself. Rows and transactions have to be finished within the timeout.
//
//resil:timeout 30s covers=all
//resil:breaker database
//resil:pool database
type DB interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)

	// QueryContext is never retried, because a query may write: UPDATE ... RETURNING.
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)

	//resil:idempotent
	//resil:retry backoff=50ms
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)

	Close() error
}
