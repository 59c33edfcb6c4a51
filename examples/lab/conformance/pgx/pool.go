package pgxclient

import (
	"context"

	pgx "github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

//go:generate go tool resilgen

// Pool is the methods of pgxpool.Pool that are called through a wrapper.
//
//resil:client name=pgxpool.Pool preset=pgx
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker wait=5s // calls are held through a restart
//resil:expect pgx.ErrNoRows // and the library's other answers, which resilgen explain lists
type Pool interface {
	//resil:timeout covers=open // limits getting the result, not reading it
	Acquire(ctx context.Context) (*pgxpool.Conn, error)
	//resil:skip // it has no error result to report a failure with
	AcquireAllIdle(ctx context.Context) []*pgxpool.Conn
	AcquireFunc(ctx context.Context, f func(*pgxpool.Conn) error) error
	//resil:timeout covers=open // limits getting the result, not reading it
	Begin(ctx context.Context) (pgx.Tx, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	BeginTx(ctx context.Context, txOptions pgx.TxOptions) (pgx.Tx, error)
	Close()
	Config() *pgxpool.Config
	//resil:timeout off // it takes as long as its rows do
	CopyFrom(ctx context.Context, tableName pgx.Identifier, columnNames []string, rowSrc pgx.CopyFromSource) (int64, error)
	Exec(ctx context.Context, sql string, arguments ...any) (pgconn.CommandTag, error)
	Ping(ctx context.Context) error
	//resil:timeout covers=open // limits getting the result, not reading it
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	//resil:timeout covers=all // limits reading the result too
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	Reset()
	//resil:timeout covers=all // limits reading the result too
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
	Stat() *pgxpool.Stat
}

var _ Pool = (*pgxpool.Pool)(nil)
