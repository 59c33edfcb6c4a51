package sqlxclient

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"

	"github.com/jmoiron/sqlx"
)

//go:generate go tool resilgen

// DB is the methods of sqlx.DB that are called through a wrapper.
//
//resil:client name=sqlx.DB preset=sqlx
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker wait=5s // calls are held through a restart
//resil:expect sql.ErrNoRows // and the library's other answers, which resilgen explain lists
type DB interface {
	//resil:timeout off // it has no context to carry a deadline
	Begin() (*sql.Tx, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	BeginTxx(ctx context.Context, opts *sql.TxOptions) (*sqlx.Tx, error)
	//resil:timeout off // it has no context to carry a deadline
	Beginx() (*sqlx.Tx, error)
	//resil:skip // it does not wait for the server
	BindNamed(query string, arg any) (string, []any, error)
	Close() error
	//resil:timeout covers=open // limits getting the result, not reading it
	Conn(ctx context.Context) (*sql.Conn, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	Connx(ctx context.Context) (*sqlx.Conn, error)
	Driver() driver.Driver
	DriverName() string
	//resil:timeout off // it has no context to carry a deadline
	Exec(query string, args ...any) (sql.Result, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	//resil:timeout off // it has no context to carry a deadline
	Get(dest any, query string, args ...any) error
	GetContext(ctx context.Context, dest any, query string, args ...any) error
	MapperFunc(mf func(string) string)
	MustBegin() *sqlx.Tx
	//resil:skip // it has no error result to report a failure with
	MustBeginTx(ctx context.Context, opts *sql.TxOptions) *sqlx.Tx
	MustExec(query string, args ...any) sql.Result
	//resil:skip // it has no error result to report a failure with
	MustExecContext(ctx context.Context, query string, args ...any) sql.Result
	//resil:timeout off // it has no context to carry a deadline
	NamedExec(query string, arg any) (sql.Result, error)
	NamedExecContext(ctx context.Context, query string, arg any) (sql.Result, error)
	//resil:timeout off // it has no context to carry a deadline
	NamedQuery(query string, arg any) (*sqlx.Rows, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	NamedQueryContext(ctx context.Context, query string, arg any) (*sqlx.Rows, error)
	//resil:timeout off // it has no context to carry a deadline
	Ping() error
	PingContext(ctx context.Context) error
	//resil:timeout off // it has no context to carry a deadline
	Prepare(query string) (*sql.Stmt, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	//resil:timeout off // it has no context to carry a deadline
	PrepareNamed(query string) (*sqlx.NamedStmt, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	PrepareNamedContext(ctx context.Context, query string) (*sqlx.NamedStmt, error)
	//resil:timeout off // it has no context to carry a deadline
	Preparex(query string) (*sqlx.Stmt, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	PreparexContext(ctx context.Context, query string) (*sqlx.Stmt, error)
	//resil:timeout off // it has no context to carry a deadline
	Query(query string, args ...any) (*sql.Rows, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row
	//resil:timeout covers=all // limits reading the result too
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	QueryRowx(query string, args ...any) *sqlx.Row
	//resil:timeout covers=all // limits reading the result too
	QueryRowxContext(ctx context.Context, query string, args ...any) *sqlx.Row
	//resil:timeout off // it has no context to carry a deadline
	Queryx(query string, args ...any) (*sqlx.Rows, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	QueryxContext(ctx context.Context, query string, args ...any) (*sqlx.Rows, error)
	Rebind(query string) string
	//resil:timeout off // it has no context to carry a deadline
	Select(dest any, query string, args ...any) error
	SelectContext(ctx context.Context, dest any, query string, args ...any) error
	SetConnMaxIdleTime(d time.Duration)
	SetConnMaxLifetime(d time.Duration)
	SetMaxIdleConns(n int)
	SetMaxOpenConns(n int)
	Stats() sql.DBStats
	Unsafe() *sqlx.DB
}

var _ DB = (*sqlx.DB)(nil)
