package sqlclient

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"
)

//go:generate go tool resilgen

// DB is the methods of sql.DB that are called through a wrapper.
//
//resil:client name=sqlclient.sql.DB preset=sql
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker wait=5s // calls are held through a restart
//resil:expect sql.ErrNoRows // and the library's other answers, which resilgen explain lists
type DB interface {
	//resil:timeout off // it has no context to carry a deadline
	Begin() (*sql.Tx, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
	Close() error
	//resil:timeout covers=open // limits getting the result, not reading it
	Conn(ctx context.Context) (*sql.Conn, error)
	Driver() driver.Driver
	//resil:timeout off // it has no context to carry a deadline
	Exec(query string, args ...any) (sql.Result, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	//resil:timeout off // it has no context to carry a deadline
	Ping() error
	PingContext(ctx context.Context) error
	//resil:timeout off // it has no context to carry a deadline
	Prepare(query string) (*sql.Stmt, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	//resil:timeout off // it has no context to carry a deadline
	Query(query string, args ...any) (*sql.Rows, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row
	//resil:timeout covers=all // limits reading the result too
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	SetConnMaxIdleTime(d time.Duration)
	SetConnMaxLifetime(d time.Duration)
	SetMaxIdleConns(n int)
	SetMaxOpenConns(n int)
	Stats() sql.DBStats
}

var _ DB = (*sql.DB)(nil)
