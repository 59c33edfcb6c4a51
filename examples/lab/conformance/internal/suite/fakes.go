package suite

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Listen listens on loopback until t ends.
func Listen(t *testing.T) net.Listener {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// ServeHTTP serves HTTP/1 and unencrypted HTTP/2 until t ends, and returns the address.
func ServeHTTP(t *testing.T, handler http.Handler) string {
	listener, server := Listen(t), &http.Server{Handler: handler, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

// Transport returns a transport that uses no proxy of the environment's. When t
// ends it closes its idle connections, and so leaves those of unclosed bodies.
func Transport(t *testing.T) *http.Transport {
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

// Client returns a client on such a transport, with a timeout of its own unless that is zero.
func Client(t *testing.T, own time.Duration) *http.Client {
	return &http.Client{Transport: Transport(t), Timeout: own}
}

// Drain returns what reads the rest of a body, and closes it.
func Drain(body io.ReadCloser) func() error {
	return func() error { return errors.Join(Err(io.Copy(io.Discard, body)), body.Close()) }
}

// Reply writes a JSON response.
func Reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// Object is a JSON object.
type Object = map[string]any

// Bucket is the one bucket of [ServeS3].
const Bucket = "notes"

// ServeS3 serves a bucket that keeps every version of its objects, and returns the address.
func ServeS3(t *testing.T) string {
	clock := gofakes3.FixedTimeSource(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	backend := s3mem.New(s3mem.WithTimeSource(clock))
	Check(backend.CreateBucket(Bucket))
	Check(backend.SetVersioningConfiguration(Bucket, gofakes3.VersioningConfiguration{Status: gofakes3.VersioningEnabled}))
	return ServeHTTP(t, gofakes3.New(backend, gofakes3.WithTimeSource(clock), gofakes3.WithTimeSkewLimit(0)).Server())
}

// Store is what a fake server holds. It is safe for concurrent use.
type Store struct {
	mu    sync.Mutex
	texts []string
}

// Add stores a text, and returns its index.
func (s *Store) Add(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.texts = append(s.texts, text)
	return len(s.texts) - 1
}

// All returns the texts.
func (s *Store) All() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.texts)
}

// Await returns once the store holds a text, or ctx has ended.
func (s *Store) Await(ctx context.Context, text string) {
	for ctx.Err() == nil && !slices.Contains(s.All(), text) {
		time.Sleep(10 * time.Millisecond)
	}
}
