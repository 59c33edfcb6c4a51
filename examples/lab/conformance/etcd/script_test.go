package etcdclient

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

type client struct {
	KV
	leases  Lease
	watcher clientv3.Watcher
	mutex   func() (_ Mutex, release func() error)
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve:    func(t *testing.T) string { return servers.Etcd(t).Addr },
		Dial:     dial(1),
		Defaults: dial(0),
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientKV(reg, plain.KV)), suite.Must(NewResilientLease(reg, plain.leases)), plain.watcher, func() (Mutex, func() error) {
				mutex, release := plain.mutex()
				return suite.Must(NewResilientMutex(reg, mutex, resil.Shared())), release
			}}
		},
		Work: work,
		Held: func(ctx context.Context, c client) (texts []string) {
			for _, kv := range suite.Must(c.Get(ctx, "notes/", clientv3.WithPrefix())).Kvs {
				texts = append(texts, strings.Repeat(string(kv.Value), int(kv.Version)))
			}
			return texts
		},
		Write: func(ctx context.Context, c client, text string) error {
			return suite.Err(c.Put(ctx, "notes/new", text))
		},
		Read: func(ctx context.Context, c client) error { return suite.Err(c.Get(ctx, "notes/1")) },
		Await: func(ctx context.Context, c client, _ string) error {
			first, releaseFirst := c.mutex()
			second, releaseSecond := c.mutex()
			suite.Check(first.Lock(ctx))
			written := c.watcher.Watch(ctx, "notes/new")
			var unlocking sync.WaitGroup
			unlocking.Go(func() {
				<-written
				suite.Check(first.Unlock(ctx))
			})
			err := second.Lock(ctx)
			unlocking.Wait()
			return errors.Join(err, releaseFirst(), releaseSecond())
		},
		Fault: suite.Fault{Request: "notes/1"},
	})
}

func dial(attempts uint) func(*testing.T, string, time.Duration) client {
	return func(t *testing.T, addr string, _ time.Duration) client {
		c := suite.Must(clientv3.New(clientv3.Config{
			Endpoints: []string{addr}, MaxUnaryRetries: attempts, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{grpc.WithNoProxy()},
		}))
		t.Cleanup(func() { _ = c.Close() })
		return client{c, c, c, func() (Mutex, func() error) {
			session := suite.Must(concurrency.NewSession(c))
			return concurrency.NewMutex(session, "lock"), session.Close
		}}
	}
}

func work(ctx context.Context, c client, log *suite.Log) {
	log.OK("Put", suite.Err(c.Put(ctx, "notes/1", "one")))
	txn, err := c.Txn(ctx).If(clientv3.Compare(clientv3.Value("notes/1"), "=", "one")).Then(clientv3.OpPut("notes/2", "two")).Commit()
	log.OK("Txn", err)
	log.Note("it succeeded", txn.Succeeded, txn.Header.Revision)
	log.Answer("a future revision", suite.Err(c.Get(ctx, "notes/1", clientv3.WithRev(99))))
	log.Answer("no lease", suite.Err(c.leases.Revoke(ctx, 7)))

	lease := suite.Must(c.leases.Grant(ctx, 2)).ID
	renewing, stop := context.WithCancel(ctx)
	defer stop()
	renewals, err := c.leases.KeepAlive(renewing, lease)
	log.OK("KeepAlive", err)
	log.Note("two renewals", <-renewals != nil, <-renewals != nil)

	first, releaseFirst := c.mutex()
	second, releaseSecond := c.mutex()
	log.OK("Lock", first.Lock(ctx))
	log.Answer("TryLock", second.TryLock(ctx))
	log.OK("Unlock", errors.Join(first.Unlock(ctx), second.Lock(ctx), releaseFirst(), releaseSecond()))
}
