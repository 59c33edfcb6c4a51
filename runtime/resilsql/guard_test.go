//go:build go1.26

package resilsql_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"sync"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
)

var (
	enforced = []string{"timeout 2s"}
	observed = []string{"timeout 2s mode=observe"}
	fragile  = []string{"timeout 2s", policytest.OpensAtOnce}
)

func TestTheCallerLeavesADriverThatIgnoresItsContext(t *testing.T) {
	srv := new(server)
	play(t, "a statement is sent once, with the bytes that it was given", srv, enforced, func(s scene) {
		content := []byte{1}
		s.ends(2*time.Second, resil.ErrTimeout, exec(s, "update 1h", content))
		content[0] = 2
		s.ends(0, nil, exec(s, "next"))
		time.Sleep(time.Hour)
		s.equal("server", srv.saw(), "dial; dial; next []driver.Value(nil); update 1h []driver.Value{[]uint8{0x1}}; close")
		s.equal("timeouts", s.stats().Outcomes["timeout"], 1)
	})
	play(t, "a dial that hangs does not stop the queue", &server{dialTakes: time.Hour}, enforced, func(s scene) {
		s.SetMaxOpenConns(5)
		s.ends(4*time.Second, nil, func() error {
			var callers sync.WaitGroup
			for range 10 {
				callers.Go(func() { _ = exec(s, "update")() })
			}
			callers.Wait()
			return nil
		})
	})
	play(t, "a commit", &server{commitTakes: time.Hour}, enforced, func(s scene) {
		s.ends(2*time.Second, resil.ErrTimeout, must(s.Begin()).Commit)
		s.equal("open connections", s.Stats().OpenConnections, 0)
	})
	srv = new(server)
	play(t, "a transaction whose statement was left cannot commit", srv, enforced, func(s scene) {
		tx := must(s.Begin())
		s.ends(2*time.Second, resil.ErrTimeout, exec(tx, "update 1h"))
		s.ends(0, driver.ErrBadConn, tx.Commit)
		s.equal("server", srv.saw(), "dial")
	})
	play(t, "not with an argument that cannot be copied", new(server), enforced, func(s scene) {
		s.ends(time.Hour, nil, exec(s, "update 1h", point{1}))
	})
}

func TestWhatTheTimeoutSpares(t *testing.T) {
	play(t, "a deadline of the program's", new(server), enforced, func(s scene) {
		ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
		defer cancel()
		within := func(query string) func() error {
			return func() error {
				_, err := s.ExecContext(ctx, query)
				return err
			}
		}
		s.ends(20*time.Second, nil, within("update 20s"))
		tx := must(s.BeginTx(ctx, nil))
		s.ends(20*time.Second, nil, exec(tx, "update 20s"))
		s.ends(0, nil, tx.Commit)
		s.ends(20*time.Second, context.DeadlineExceeded, within("update 1h"))
	})
	play(t, "a limit in the data source", new(server), enforced, func(s scene) {
		name := rand.Text() // drivers cannot be taken out again
		sql.Register(name, new(server))
		db := must(s.guard.Open(name, "statement_timeout=30s"))
		defer db.Close()
		s.ends(30*time.Second, nil, exec(db, "update 30s"))
		s.ends(32*time.Second, resil.ErrTimeout, exec(db, "update 1h"))
	})
	play(t, "changes of the schema", new(server), enforced, func(s scene) {
		for _, query := range []string{
			"CREATE INDEX 1h", "\n-- a comment; with a semicolon\n/* and another */ alter table 1h", "SET x = 1; DROP 1h", "SELECT pg_advisory_lock(1) 1h",
			"SELECT kind, PG_ADVISORY_XACT_LOCK(1) 1h", "EXEC sp_GetAppLock 1h",
		} {
			s.ends(time.Hour, nil, exec(s, query))
		}
		s.ends(2*time.Second, resil.ErrTimeout, exec(s, "UPDATE created 1h"))
		tx := must(s.Begin())
		s.ends(0, nil, exec(tx, "ALTER TABLE"))
		s.ends(time.Hour, nil, exec(tx, "UPDATE 1h"))
		s.ends(0, nil, tx.Commit)
	})
	play(t, "steady rows, a slow reader and an idle transaction", new(server), enforced, func(s scene) {
		s.ends(5*time.Second, nil, s.read("select 1s", 0))
		s.ends(5*time.Hour, nil, s.read("select", time.Hour))
		tx := must(s.Begin())
		time.Sleep(time.Hour)
		s.ends(0, nil, tx.Commit)
		s.ends(2*time.Second, resil.ErrTimeout, s.read("select 1h", 0))
		s.equal("timeouts", s.stats().Timeouts, 1)
	})
	play(t, "everything while it is observed", new(server), observed, func(s scene) {
		s.ends(time.Minute, nil, exec(s, "update 1m"))
		s.ends(15*time.Second, nil, s.read("select 3s", 0))
		s.ends(5*time.Second, nil, s.read("select 1s", 0))
		s.ends(time.Hour, nil, exec(s, "CREATE 1h"))
		s.equal("would cut", s.stats().WouldCut, 2)
		s.equal("longest answer", s.stats().LongestAnswer, resil.Seconds(60))
	})
}

func TestRefusals(t *testing.T) {
	play(t, "never reach a transaction, or another database", new(server), fragile, func(s scene) {
		tx := must(s.Begin())
		s.ends(0, errDisk, exec(s, "fail"))
		s.ends(0, resil.ErrOpen, exec(s, "update"))
		s.ends(0, nil, exec(tx, "update"))
		s.ends(0, nil, tx.Commit)
		s.ends(0, resil.ErrOpen, exec(s, "update"))

		other := s.guard.OpenDB(new(server))
		defer other.Close()
		s.ends(0, nil, exec(other, "update"))
	})
}

func TestTheDriverSeesWhatItSawBefore(t *testing.T) {
	for name, directives := range map[string][]string{"enforced": enforced, "observed": observed} {
		srv := new(server)
		play(t, name+": arguments, before and after the dial", srv, directives, func(s scene) {
			for range 2 {
				s.ends(0, nil, exec(s, "insert", 7, point{1}))
			}
			const insert = "; insert []driver.Value{7, resilsql_test.point{x:1}}"
			s.equal("server", srv.saw(), "dial"+insert+insert)
			s.equal("driver", s.Driver() == driver.Driver(srv), true)
		})
		play(t, name+": an argument that nothing accepts", new(server), directives, func(s scene) {
			s.equal("error", exec(s, "insert", struct{}{})(), "sql: converting argument $1 type: unsupported type struct {}, a struct")
		})
		srv = new(server)
		play(t, name+": a statement that has to be prepared is one call", srv, directives, func(s scene) {
			s.ends(0, nil, exec(s, "skip", 1))
			s.equal("server", srv.saw(), "dial; prepare; skip []driver.Value{1}")
			s.equal("calls", s.stats().Calls, 1)
		})
		srv = &server{old: true}
		play(t, name+": a driver without the optional interfaces", srv, directives, func(s scene) {
			s.ends(0, nil, exec(s, "insert", 1))
			s.ends(0, nil, s.read("select", 0))
			s.ends(0, nil, s.Ping)
			s.ends(0, nil, must(s.Begin()).Rollback)
			s.equal("server", srv.saw(), "dial; prepare; insert []driver.Value{1}; prepare; rollback")
		})
		srv = new(server)
		play(t, name+": a session that fails its reset is replaced", srv, directives, func(s scene) {
			prepared := must(s.Prepare("insert"))
			srv.resetError = driver.ErrBadConn
			must(prepared.Exec())
			s.equal("server", srv.saw(), "dial; prepare; close; dial; prepare; insert []driver.Value{}")
		})
		play(t, name+": column types, and a failed dial", new(server), directives, func(s scene) {
			rows := must(s.Query("select"))
			defer rows.Close()
			s.equal("type", must(rows.ColumnTypes())[0].DatabaseTypeName(), "BIGINT")
			down := s.guard.OpenDB(&server{dialError: errDisk})
			defer down.Close()
			s.equal("the driver's own error", down.Ping() == errDisk, true) //nolint:errorlint // it must be that very error
		})
	}
}

// A connection uses the closed rows of one query for the next.
func TestRowsThatOverlapStayApart(t *testing.T) {
	play(t, "in a transaction", new(server), observed, func(s scene) {
		tx := must(s.Begin())
		count := func(rows *sql.Rows) (n int) {
			for rows.Next() {
				n++
			}
			s.ends(0, nil, rows.Err)
			return n
		}
		closed := must(tx.Query("select"))
		s.ends(0, nil, closed.Close)
		outer := must(tx.Query("select"))
		for range 3 {
			s.equal("inner rows", count(must(tx.Query("select 1s"))), 5)
		}
		s.equal("closed rows", count(closed), 0)
		s.equal("outer rows", count(outer), 5)
		s.ends(0, nil, tx.Commit)
	})
}
