package sqlclient

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/examples/clients/sql/store"
)

func TestLostReplyRepeatsAReadButNotAWrite(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		f.faults.Next(clienttest.Cut, clienttest.Cut)
		if _, err := f.accounts.AddToBalance(t.Context(), store.AddToBalanceParams{ID: alice, Amount: 1}); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("the write returned %v", err)
		}
		if account, err := f.accounts.GetAccount(t.Context(), alice); err != nil || account.Balance != openingBalance+1 {
			t.Errorf("the read returned %v and %v", account, err)
		}
	})
}

func TestMissingRowIsAnAnswer(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		for range 30 { // enough to open the breaker, if they were failures
			if _, err := f.accounts.GetAccount(t.Context(), 404); err != sql.ErrNoRows { //nolint:errorlint // callers compare with ==
				t.Fatal(err)
			}
		}
	})
}

func TestTransferIsAllOrNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		clienttest.Check(t, Transfer(t.Context(), f.transactor, alice, bob, 30))
		if err := Transfer(t.Context(), f.transactor, alice, bob, 1000); err == nil {
			t.Error("an account was overdrawn")
		}
		f.wantBalances(t, openingBalance-30, openingBalance+30)
	})
}

func TestRowsAreReadToTheirEnd(t *testing.T) {
	const count, width = 2048, 1024
	onEachDatabase(t, func(t *testing.T, f fixture) {
		rows, err := f.db.QueryContext(t.Context(), `
			WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < $1)
			SELECT n, CAST($2 AS TEXT) FROM numbers`, count, strings.Repeat("x", width))
		clienttest.Check(t, err)
		defer rows.Close()
		var last, size int
		for rows.Next() {
			var text string
			clienttest.Check(t, rows.Scan(&last, &text))
			size += len(text)
		}
		if err := rows.Err(); err != nil || last != count || size != count*width {
			t.Errorf("read %d bytes up to row %d, and then %v", size, last, err)
		}
	})
}

func TestEveryCommitSucceeds(t *testing.T) {
	const commits = 100
	onEachDatabase(t, func(t *testing.T, f fixture) {
		for range commits {
			clienttest.Check(t, depositInOwnTx(t.Context(), f.db))
		}
		f.wantBalances(t, openingBalance+commits, openingBalance)
	})
}

func depositInOwnTx(ctx context.Context, db DB) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if _, err := store.New(tx).AddToBalance(ctx, store.AddToBalanceParams{ID: alice, Amount: 1}); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func TestForgottenTransactionIsRolledBackAtTheDeadline(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		clienttest.SetTimeout(t, f.reg, 2*time.Second)
		tx, err := f.db.BeginTx(t.Context(), nil)
		clienttest.Check(t, err)
		_, err = store.New(tx).AddToBalance(t.Context(), store.AddToBalanceParams{ID: alice, Amount: 1})
		clienttest.Check(t, err)
		clienttest.Eventually(t, func() error {
			if f.raw.Stats().InUse > 0 {
				return errors.New("the transaction still has its connection")
			}
			return nil
		})
		if tx.Commit() == nil {
			t.Error("the commit succeeded after the deadline")
		}
		f.wantBalances(t, openingBalance, openingBalance)
	})
}

func TestDatabaseLeavesNothingOver(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		f.faults.Every(23, clienttest.Cut)
		var conflicts clienttest.Faults
		conflicts.Every(23, clienttest.Fail)
		clienttest.Soak{
			Registry: f.reg, UntilDeadline: []string{"QueryContext", "BeginTx"},
			Connections: func() int {
				f.raw.SetMaxIdleConns(0)
				return f.raw.Stats().OpenConnections
			},
			Calls: []func(context.Context) error{
				func(ctx context.Context) error {
					_, err := f.accounts.GetAccount(ctx, alice)
					return err
				},
				func(ctx context.Context) error {
					_, err := f.accounts.AddToBalance(ctx, store.AddToBalanceParams{ID: bob, Amount: 1})
					return err
				},
				func(ctx context.Context) error {
					return f.transactor.InTx(ctx, func(ctx context.Context, q store.Querier) error {
						if _, fault := conflicts.Arrive(ctx); fault == clienttest.Fail {
							return &pgconn.PgError{Code: "40001"}
						}
						_, err := q.ListAccounts(ctx)
						return err
					})
				},
				func(ctx context.Context) error {
					rows, err := f.db.QueryContext(ctx, "SELECT id FROM accounts")
					if err != nil {
						return err
					}
					return rows.Close()
				},
				func(ctx context.Context) error { return depositInOwnTx(ctx, f.db) },
			},
		}.Run(t)
	})
}
