package sqlclient

import (
	"context"
	"database/sql"

	"github.com/resilgen/resilgen/examples/clients/sql/store"
	"github.com/resilgen/resilgen/runtime/resil"
)

// Transactor runs whole transactions.
//
//resil:breaker database
//resil:pool database
type Transactor interface {
	// InTx runs fn again after a conflict, which the server has rolled back. It
	// does not after a lost connection: the commit may have gone through.
	//
	//resil:timeout 10s
	//resil:idempotent replay=fn
	//resil:retry attempts=5 backoff=10ms on=resilsql.Conflict
	InTx(ctx context.Context, fn func(context.Context, store.Querier) error) error
}

// NewTransactor returns a guarded Transactor whose transactions are serializable.
func NewTransactor(reg *resil.Registry, db *sql.DB) (Transactor, error) {
	return NewResilientTransactor(reg, transactor{db})
}

type transactor struct{ db *sql.DB }

func (t transactor) InTx(ctx context.Context, fn func(context.Context, store.Querier) error) error {
	tx, err := t.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := fn(ctx, store.New(tx)); err != nil {
		return err
	}
	return tx.Commit()
}

// Transfer moves money between two accounts, or does nothing.
func Transfer(ctx context.Context, db Transactor, from, to, amount int64) error {
	return db.InTx(ctx, func(ctx context.Context, q store.Querier) error {
		if _, err := q.AddToBalance(ctx, store.AddToBalanceParams{ID: to, Amount: amount}); err != nil {
			return err
		}
		_, err := q.AddToBalance(ctx, store.AddToBalanceParams{ID: from, Amount: -amount})
		return err
	})
}
