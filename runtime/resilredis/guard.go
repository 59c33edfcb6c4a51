package resilredis

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/internal/rediscommand"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection lists what is sent to Redis. An annotated interface that embeds it
// gets a constructor of a [Guard] in place of a wrapper. Nothing implements it.
type Connection interface {
	Command(ctx context.Context, server string) error
	// Pipeline is a pipeline or a transaction, as a whole.
	Pipeline(ctx context.Context, server string) error
}

// Methods are the policies of a [Connection]. Generated code fills them in.
type Methods struct{ Command, Pipeline resilimpl.Method }

// A Guard runs the commands of go-redis clients under its policies. Each server
// has its own breaker. Subscriptions are left alone. It is safe for concurrent use.
type Guard struct{ methods Methods }

// NewGuard is called by generated code.
func NewGuard(methods Methods) *Guard { return &Guard{methods} }

// Client adds the guard's hook to a client that has not been used yet, and returns that client.
func (g *Guard) Client(client *redis.Client) *redis.Client {
	g.hook(client)
	return client
}

// Cluster is [Guard.Client] for each node of a cluster.
func (g *Guard) Cluster(cluster *redis.ClusterClient) *redis.ClusterClient {
	// A cluster sends its pipelines by its own options, through the hooks of its nodes.
	options := cluster.Options()
	obeyed := options.ContextTimeoutEnabled
	options.ContextTimeoutEnabled = true
	cluster.OnNewNode(func(node *redis.Client) {
		node.Options().ContextTimeoutEnabled = obeyed
		g.hook(node).inCluster = true
	})
	return cluster
}

// Ring is [Guard.Client] for each shard of a ring.
func (g *Guard) Ring(ring *redis.Ring) *redis.Ring {
	ring.OnNewNode(func(shard *redis.Client) { g.hook(shard) })
	_ = ring.ForEachShard(context.Background(), func(_ context.Context, shard *redis.Client) error { // it has only this function's error
		g.hook(shard)
		return nil
	})
	return ring
}

// Universal is [Guard.Client] for whichever kind [redis.NewUniversalClient] has made.
func (g *Guard) Universal(client redis.UniversalClient) redis.UniversalClient {
	switch c := client.(type) {
	case *redis.Client:
		g.Client(c)
	case *redis.ClusterClient:
		g.Cluster(c)
	}
	return client
}

func (g *Guard) hook(client *redis.Client) *hook {
	options := client.Options()
	h := &hook{methods: &g.methods, server: resilimpl.KeyOf(options.Addr), obeysCaller: options.ContextTimeoutEnabled}
	if options.ReadTimeout != defaultReadTimeout() {
		h.patience = options.ReadTimeout
	}
	if options.Addr == "FailoverClient" { // what go-redis calls any server behind sentinels
		h.server += resilimpl.Key(failoverClients.Add(1))
	}
	// By default go-redis ignores deadlines once it has a connection. It must obey the
	// guard's, so the hook hides the program's, which then have as little effect as before.
	options.ContextTimeoutEnabled = true
	client.AddHook(h)
	return h
}

var failoverClients atomic.Uint64

// hook guards the commands that go to one server.
type hook struct {
	methods     *Methods
	server      resilimpl.Key
	patience    time.Duration
	obeysCaller bool
	inCluster   bool
	// copied says that WithTimeout has made a copy of the client. The hook times nothing for that
	// copy, nor for any transaction that is set up afterwards, which may be the copy's.
	copied atomic.Bool
}

// DialHook is the first that go-redis calls whenever it sets the hook up, for a client or a transaction.
func (h *hook) DialHook(next redis.DialHook) redis.DialHook {
	if calledByWithTimeout() {
		h.copied.Store(true)
	}
	return next
}

func (h *hook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	untimed := h.copied.Load()
	return func(ctx context.Context, cmd redis.Cmder) error {
		return h.send(ctx, h.methods.Command, []redis.Cmder{cmd}, untimed, func(ctx context.Context) error { return next(ctx, cmd) })
	}
}

func (h *hook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	untimed := h.copied.Load()
	return func(ctx context.Context, cmds []redis.Cmder) error {
		// A cluster queues the commands of a pipeline that was cut for another try, before the hook has returned.
		i := slices.IndexFunc(cmds, func(cmd redis.Cmder) bool { return isCut(cmd.Err()) })
		if h.inCluster && i >= 0 {
			return cmds[i].Err()
		}
		var own error
		err := h.send(ctx, h.methods.Pipeline, cmds, untimed, func(ctx context.Context) error {
			own = next(ctx, cmds)
			return own
		})
		if err == nil || own != nil && !errors.As(err, new(final)) {
			return err
		}
		// A command that has no error would read as answered.
		for _, cmd := range cmds {
			if own == nil || errors.Is(cmd.Err(), own) {
				cmd.SetErr(err)
			}
		}
		return err
	}
}

// final is an error of the guard's own. It hides the method Timeout, by which a cluster or a ring would send the command again.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

func isCut(err error) bool { return err != nil && errors.Is(err, resil.ErrTimeout) }

func (h *hook) send(ctx context.Context, m resilimpl.Method, cmds []redis.Cmder, untimed bool, next func(context.Context) error) error {
	// A new connection's handshake goes through the hooks too.
	x := resilimpl.Exchange{Server: h.server, Patience: h.patience, Nests: true, Untimed: untimed}
	for _, cmd := range cmds {
		name := cmd.Name()
		x.Untimed = x.Untimed || blocks(name, cmd)
		if len(cmds) == 1 {
			// If unwatch were refused, its connection would go back into the pool still watching.
			x.UnderWay, x.Ping = name == "unwatch", name == "ping"
		}
	}
	_, hasDeadline := resilimpl.OrBackground(ctx).Deadline()
	hides := hasDeadline && !h.obeysCaller
	err := resilimpl.Send(ctx, m, x, func(ctx context.Context, w *resilimpl.Watch) error {
		if hides && !w.Enforced() && !w.Nested() {
			ctx = withoutDeadline{ctx}
		}
		return next(ctx)
	})
	if err != nil && errors.As(err, new(*resil.Error)) {
		return final{err}
	}
	return err
}

// withoutDeadline ends with its context, but does not say when that will be.
type withoutDeadline struct{ context.Context }

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

func blocks(name string, cmd redis.Cmder) bool {
	return rediscommand.Blocks(name, func(option string) bool {
		return slices.ContainsFunc(cmd.Args(), func(arg any) bool {
			word, _ := arg.(string)
			return strings.EqualFold(word, option)
		})
	})
}
