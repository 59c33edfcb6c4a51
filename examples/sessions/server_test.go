package sessions

import (
	"context"
	"math/rand/v2"
	"sync"
	"syscall"
	"time"
)

// record is where a session is kept.
type record struct{ user, id string }

// version is what a record held from some time on.
type version struct {
	from    time.Time
	deleted bool
}

// witness goes with a call, and notes what happened to the requests that the call itself sent.
type witness struct {
	metFault bool
	wrote    int // the version
}

type witnessKey struct{}

// server is a store that remembers all that it ever held, and fails when it is told to.
type server struct {
	mu      sync.Mutex
	random  *rand.Rand
	history map[record][]version

	down      bool
	lastDown  time.Time
	nextFault time.Time // the first request from then on is lost or reset, and no other for a while
}

const (
	mostLatency = 30 * time.Millisecond
	// betweenFaults is longer than any call, so that each meets one at most.
	betweenFaults = 4 * time.Second
)

// serve runs do at some moment of a request. A fault may come before that or after.
func (s *server) serve(ctx context.Context, do func()) error {
	s.mu.Lock()
	latency := 1 + time.Duration(s.random.Int64N(int64(mostLatency/2)))
	faulty := s.down || !time.Now().Before(s.nextFault)
	hangs, applied := s.random.IntN(2) == 0, !faulty || s.random.IntN(2) == 0
	if faulty {
		s.nextFault = time.Now().Add(betweenFaults)
		ctx.Value(witnessKey{}).(*witness).metFault = true
	}
	s.mu.Unlock()

	if err := sleep(ctx, latency); err != nil {
		return err
	}
	if applied {
		s.mu.Lock()
		do()
		s.mu.Unlock()
	}
	if faulty && hangs {
		latency = time.Hour
	}
	if err := sleep(ctx, latency); err != nil || !faulty {
		return err
	}
	return syscall.ECONNRESET
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func (s *server) Get(ctx context.Context, id string) (*Session, error) {
	var found *Session
	err := s.serve(ctx, func() {
		// Who asks is read late, as a client that first waits for a connection would.
		if versions := s.history[record{User(ctx), id}]; len(versions) > 0 && !versions[len(versions)-1].deleted {
			found = &Session{ID: id, User: User(ctx), Version: len(versions), Roles: []string{"admin"}}
		}
	})
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, ErrNotFound
	}
	return found, nil
}

func (s *server) Save(ctx context.Context, session *Session) error {
	return s.write(ctx, session.ID, false)
}
func (s *server) Delete(ctx context.Context, id string) error { return s.write(ctx, id, true) }

func (s *server) Renew(ctx context.Context, _, replaced string) error {
	return s.write(ctx, replaced, false)
}

func (s *server) SignOut(ctx context.Context, _ string, others []Session) error {
	return s.write(ctx, others[0].ID, true)
}

func (s *server) write(ctx context.Context, id string, deleted bool) error {
	return s.serve(ctx, func() { ctx.Value(witnessKey{}).(*witness).wrote = s.add(record{User(ctx), id}, deleted) })
}

// add returns the number of the new version, from 1. The caller holds the lock.
func (s *server) add(r record, deleted bool) int {
	s.history[r] = append(s.history[r], version{time.Now(), deleted})
	return len(s.history[r])
}
