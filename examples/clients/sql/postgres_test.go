package sqlclient

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/examples/clients/sql/store"
	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilsql"
)

func stateOf(err error) string {
	if coded, ok := errors.AsType[*pgconn.PgError](err); ok {
		return coded.Code
	}
	return ""
}

func TestConflictReplaysTheWholeTransaction(t *testing.T) {
	f := open(t, "pgx", servers.Postgres(t).URL)
	var failures []string
	err := f.transactor.InTx(t.Context(), func(ctx context.Context, q store.Querier) error {
		if _, err := q.AddToBalance(ctx, store.AddToBalanceParams{ID: bob, Amount: 10}); err != nil {
			return err
		}
		if failures == nil {
			// Another session changes the row that this one is about to.
			if _, err := f.accounts.AddToBalance(ctx, store.AddToBalanceParams{ID: alice, Amount: 1}); err != nil {
				return err
			}
		}
		_, err := q.AddToBalance(ctx, store.AddToBalanceParams{ID: alice, Amount: -10})
		if err != nil {
			failures = append(failures, stateOf(err))
		}
		return err
	})
	if err != nil || len(failures) != 1 || failures[0] != "40001" {
		t.Errorf("got %v after the failures %q", err, failures)
	}
	f.wantBalances(t, openingBalance+1-10, openingBalance+10)
}

func TestServersErrorsAreKnown(t *testing.T) {
	server := servers.Postgres(t)
	f := open(t, "pgx", server.URL)
	for statement, want := range map[string]struct {
		state              string
		invalid, transient bool
	}{
		"SELECT 1 / 0":                                  {state: "22012", invalid: true},
		"INSERT INTO accounts VALUES (1, '', 0)":        {state: "23505", invalid: true},
		"UPDATE accounts SET balance = -1":              {state: "23514", invalid: true},
		"SELECT * FROM missing":                         {state: "42P01"},
		"SELECT pg_terminate_backend(pg_backend_pid())": {state: "57P01", transient: true},
	} {
		_, err := f.db.ExecContext(t.Context(), statement)
		if stateOf(err) != want.state || resilsql.Invalid(err) != want.invalid || resil.Transient(err) != want.transient {
			t.Errorf("%s: got %v, want %+v", statement, err, want)
		}
	}

	conn, err := pgx.Connect(t.Context(), server.URL)
	clienttest.Check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "CREATE ROLE crowded LOGIN CONNECTION LIMIT 0")
	clienttest.Check(t, err)
	if _, err := pgx.Connect(t.Context(), server.URL+"&user=crowded"); stateOf(err) != "53300" || !resil.Transient(err) {
		t.Errorf("one connection too many gave %v, want a transient 53300", err)
	}
}

func TestServerThatIsStartingIsTransient(t *testing.T) {
	// A standby without hot_standby stays as every server is while it recovers from a crash.
	server := servers.Postgres(t, "-c", "hot_standby=off")
	var dir string
	clienttest.Check(t, open(t, "pgx", server.URL).raw.QueryRowContext(t.Context(), "SHOW data_directory").Scan(&dir))
	server.Kill()
	clienttest.Check(t, os.WriteFile(filepath.Join(dir, "standby.signal"), nil, 0o666))
	server.Launch()

	var err error
	clienttest.Eventually(t, func() error {
		_, err = pgx.Connect(t.Context(), server.URL)
		if stateOf(err) == "" {
			return err
		}
		return nil
	})
	if stateOf(err) != "57P03" || !resil.Transient(err) {
		t.Errorf("got %v, want a transient 57P03", err)
	}
}

func TestServerIsKilledAndRestarted(t *testing.T) {
	server := servers.Postgres(t)
	f := open(t, "pgx", server.URL)
	accounts, err := NewAccounts(clienttest.NewRegistry(t), f.raw)
	clienttest.Check(t, err)
	clienttest.Check(t, Transfer(t.Context(), f.transactor, alice, bob, 30))

	runs := 0
	err = f.transactor.InTx(t.Context(), func(ctx context.Context, q store.Querier) error {
		runs++
		_, err := q.AddToBalance(ctx, store.AddToBalanceParams{ID: bob, Amount: 1000})
		server.Kill()
		return err
	})
	if err == nil || runs != 1 {
		t.Errorf("a transaction whose commit was lost ran %d times and returned %v", runs, err)
	}
	if _, err := accounts.GetAccount(t.Context(), alice); !resil.Transient(err) {
		t.Errorf("with the server down, a read returned %v", err)
	}

	// This read begins while the server is down, and its retry finds it back.
	stop := f.reg.Observe(func(_ context.Context, event resil.Event) {
		if event.Kind == resil.Retrying {
			server.Start()
		}
	})
	defer stop()
	clienttest.SetTimeout(t, f.reg, time.Minute)
	f.wantBalances(t, openingBalance-30, openingBalance+30)
	if clienttest.Stats(t, f.reg, "ListAccounts").Retries == 0 {
		t.Error("the read was not retried")
	}
}
