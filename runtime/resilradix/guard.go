// Package resilradix guards the pools of github.com/mediocregopher/radix/v4.
//
// It takes the configuration of a pool, a cluster or a sentinel client, and gives one whose pools send each round
// trip under a policy. An action is still performed on its caller's goroutine. Once an enforced timeout has let the
// caller go, nothing reads that action or writes to its receiver, and no reply reaches the wrong command.
package resilradix

import (
	"context"
	"net"
	"sync"

	"github.com/mediocregopher/radix/v4"
	"github.com/mediocregopher/radix/v4/resp"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection lists what is sent to Redis. An annotated interface that embeds it
// gets a constructor of a [Guard] in place of a wrapper. Nothing implements it.
type Connection interface {
	Command(ctx context.Context, server string) error
	// Pipeline is several commands that are sent together.
	Pipeline(ctx context.Context, server string) error
}

// Methods are the policies of a [Connection]. Generated code fills them in.
type Methods struct{ Command, Pipeline resilimpl.Method }

// A Guard runs the commands of radix's pools under its policies. Each server has its own
// breaker. Subscriptions and sentinels are left alone. It is safe for concurrent use.
type Guard struct{ methods Methods }

// NewGuard is called by generated code.
func NewGuard(methods Methods) *Guard { return &Guard{methods} }

// Pool returns a copy of config whose pools are guarded. The guard is above the pool, and not on
// its connections, because a pool whose server is down makes its callers wait without an end.
func (g *Guard) Pool(config radix.PoolConfig) radix.PoolConfig {
	newOptions := config.Dialer.NewRespOpts
	if newOptions == nil {
		newOptions = resp.NewOpts
	}
	guarded := config
	guarded.CustomPool = func(ctx context.Context, network, addr string) (radix.Client, error) {
		next, err := config.New(ctx, network, addr)
		if _, hasGuard := next.(*pool); err != nil || hasGuard {
			return next, err
		}
		trips := sync.Pool{New: func() any { return &roundTrip{request: request{options: newOptions()}} }}
		return &pool{next: next, methods: &g.methods, server: resilimpl.KeyOf(addr), trips: &trips, runners: newRunners()}, nil
	}
	return guarded
}

// Sentinel is [Guard.Pool] for the primary and the replicas that sentinels name.
func (g *Guard) Sentinel(config radix.SentinelConfig) radix.SentinelConfig {
	config.PoolConfig = g.Pool(config.PoolConfig)
	return config
}

// Cluster is [Guard.Pool] for each node of a cluster.
func (g *Guard) Cluster(config radix.ClusterConfig) radix.ClusterConfig {
	// A cluster lets its connections read from replicas only if it makes the pools itself, which it no longer does.
	if nodes := &config.PoolConfig; nodes.CustomPool == nil && nodes.Dialer.CustomConn == nil {
		nodes.Dialer.CustomConn = readingReplicas(nodes.Dialer)
	}
	config.PoolConfig = g.Pool(config.PoolConfig)
	return config
}

func readingReplicas(dialer radix.Dialer) func(ctx context.Context, network, addr string) (radix.Conn, error) {
	return func(ctx context.Context, network, addr string) (radix.Conn, error) {
		conn, err := dialer.Dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		if err := conn.Do(ctx, radix.Cmd(nil, "READONLY")); err != nil {
			_ = conn.Close() // the first error says more
			return nil, err
		}
		return conn, nil
	}
}

// pool guards the commands that go to one server.
type pool struct {
	next    radix.Client
	methods *Methods
	server  resilimpl.Key
	trips   *sync.Pool // of *roundTrip
	runners *runners
}

func (p *pool) Addr() net.Addr { return p.next.Addr() }

func (p *pool) Close() error {
	p.runners.stop()
	return p.next.Close()
}

func (p *pool) Do(ctx context.Context, action radix.Action) error {
	s := &session{pool: p, properties: action.Properties()}
	err := errUnfinished // if the action panics
	defer func() { s.end(err) }()
	err = action.Perform(ctx, s)
	return err
}
