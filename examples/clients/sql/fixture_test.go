package sqlclient

import (
	"context"
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/examples/clients/sql/store"
	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
)

// Every database starts with these two accounts.
const (
	alice, bob     = 1, 2
	openingBalance = 100
)

// fixture is a database and its three wrappers.
type fixture struct {
	raw        *sql.DB
	reg        *resil.Registry
	faults     *clienttest.Faults // of GetAccount and AddToBalance in accounts
	accounts   Accounts
	transactor Transactor
	db         DB
}

// onEachDatabase runs test on SQLite and, where the tests may start it, on PostgreSQL.
func onEachDatabase(t *testing.T, test func(*testing.T, fixture)) {
	t.Run("sqlite", func(t *testing.T) {
		test(t, open(t, "sqlite", filepath.Join(t.TempDir(), "db")+
			"?_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)"))
	})
	t.Run("postgres", func(t *testing.T) { test(t, open(t, "pgx", servers.Postgres(t).URL)) })
}

func open(t *testing.T, driver, source string) fixture {
	t.Helper()
	raw, err := sql.Open(driver, source)
	clienttest.Check(t, err)
	t.Cleanup(func() { _ = raw.Close() })
	raw.SetMaxIdleConns(10)
	schema, err := os.ReadFile("store/schema.sql")
	clienttest.Check(t, err)
	_, err = raw.ExecContext(t.Context(), string(schema))
	clienttest.Check(t, err)

	f := fixture{raw: raw, reg: clienttest.NewRegistry(t), faults: new(clienttest.Faults)}
	f.accounts, err = NewResilientAccounts(f.reg, lossyQueries{store.New(raw), f.faults})
	clienttest.Check(t, err)
	f.transactor, err = NewTransactor(f.reg, raw)
	clienttest.Check(t, err)
	f.db, err = NewResilientDB(f.reg, raw)
	clienttest.Check(t, err)
	for _, id := range []int64{alice, bob} {
		clienttest.Check(t, f.accounts.CreateAccount(t.Context(), store.CreateAccountParams{ID: id, Balance: openingBalance}))
	}
	return f
}

func (f fixture) wantBalances(t *testing.T, ofAlice, ofBob int64) {
	t.Helper()
	accounts, err := f.accounts.ListAccounts(t.Context())
	clienttest.Check(t, err)
	if accounts[0].Balance != ofAlice || accounts[1].Balance != ofBob {
		t.Errorf("the accounts are %v, want balances of %d and %d", accounts, ofAlice, ofBob)
	}
}

// lossyQueries runs each statement, and on cue loses its reply as a broken connection would.
type lossyQueries struct {
	*store.Queries
	faults *clienttest.Faults
}

func (q lossyQueries) GetAccount(ctx context.Context, id int64) (store.Account, error) {
	account, err := q.Queries.GetAccount(ctx, id)
	return account, q.lose(ctx, err)
}

func (q lossyQueries) AddToBalance(ctx context.Context, arg store.AddToBalanceParams) (int64, error) {
	balance, err := q.Queries.AddToBalance(ctx, arg)
	return balance, q.lose(ctx, err)
}

func (q lossyQueries) lose(ctx context.Context, err error) error {
	if _, fault := q.faults.Arrive(ctx); fault == clienttest.Cut {
		return io.ErrUnexpectedEOF
	}
	return err
}
