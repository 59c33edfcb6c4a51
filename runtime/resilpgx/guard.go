// Package resilpgx guards the pools of github.com/jackc/pgx/v5/pgxpool, through their tracers and hooks.
//
// It takes a pool's configuration, and gives an ordinary [pgxpool.Pool]. A call is refused only while it asks for a
// connection, so never in a transaction, and at the cost of no connection. The timeout and the breaker see only
// the waits for the server, and not the time that the program takes over its rows. The program's own tracers and
// hooks are called as before.
package resilpgx

import (
	"context"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/resilgen/resilgen/runtime/internal/sqltext"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection lists what is sent to PostgreSQL. An annotated interface that embeds it
// gets a constructor of a [Guard] in place of a wrapper. Nothing implements it.
type Connection interface {
	// Statement is a query, a command, a batch or a copy, together with the wait for its connection.
	// They share one policy, because a pool asks for a connection without saying what for.
	Statement(ctx context.Context, server string) error
}

// Methods are the policies of a [Connection]. Generated code fills them in.
type Methods struct{ Statement resilimpl.Method }

// A Guard makes pools whose every statement runs under its policies. Each
// database has its own breaker. It is safe for concurrent use.
type Guard struct{ methods Methods }

// NewGuard is called by generated code.
func NewGuard(methods Methods) *Guard { return &Guard{methods} }

// New is [pgxpool.New].
func (g *Guard) New(ctx context.Context, connString string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(connString)
	if err != nil {
		return nil, err
	}
	return g.NewWithConfig(ctx, config)
}

// NewWithConfig is [pgxpool.NewWithConfig]. It does not change config.
func (g *Guard) NewWithConfig(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	config = config.Copy()
	to := config.ConnConfig
	p := &pool{
		ownTracer:      ownTracerOf(to),
		method:         g.methods.Statement,
		server:         resilimpl.KeyOf(fmt.Sprint(to.Host, " ", to.Port, " ", to.Database, " ", to.User)),
		connectTimeout: to.ConnectTimeout,
	}
	to.Tracer = p
	own := config.BeforeConnect
	config.BeforeConnect = func(ctx context.Context, to *pgx.ConnConfig) error {
		// The program's hook sees the program's tracer, and may choose another.
		to.Tracer = ownTracerOf(to).next
		if own != nil {
			if err := own(ctx, to); err != nil {
				return err
			}
		}
		p.prepare(to)
		return nil
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// prepare sets up the configuration of one new connection.
func (p *pool) prepare(to *pgx.ConnConfig) {
	c := &conn{ownTracer: ownTracerOf(to), pool: p, statementTimeout: sqltext.Duration(to.RuntimeParams["statement_timeout"])}
	to.Tracer = c
	// The frontend is above TLS and above pgx's own background reader, so its reads are the very waits of the caller.
	build := to.BuildFrontend
	to.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		if c.socket != nil { // the program has copied this connection's configuration for another
			return build(r, w)
		}
		return build(reader{r, c}, writer{w, c})
	}
}
