package clienttest

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// FailurePage is the body of a [Server]'s 503.
const FailurePage = "try again\n"

// Server is an HTTP server on loopback that fails on cue, with a 503, and
// keeps count of its connections.
type Server struct {
	*httptest.Server
	Faults

	mu         sync.Mutex
	received   []Received
	open, peak int
}

// Received is a request as it arrived.
type Received struct {
	Header        http.Header
	ContentLength int64
	Body          []byte
}

// remembered bounds the requests that a server keeps during a long run.
const remembered = 10

// Serve starts a server, which stops with the test. It speaks HTTP/1, and
// HTTP/2 without TLS. Each response has its request's number in the Arrival header.
func Serve(t testing.TB, handler http.Handler) *Server {
	s := &Server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// HTTP/2 bodies may be streams that wait for an answer.
		if r.ProtoMajor == 1 && s.remember(r) != nil {
			panic(http.ErrAbortHandler)
		}
		n, fault := s.Arrive(r.Context())
		w.Header().Set("Arrival", strconv.Itoa(n))
		switch fault {
		case Fail:
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, FailurePage)
		case Cut:
			panic(http.ErrAbortHandler)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	s.Config.ConnState = s.count
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(true)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Start()
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func (s *Server) remember(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.received) < remembered {
		s.received = append(s.received, Received{r.Header.Clone(), r.ContentLength, body})
	}
	return nil
}

func (s *Server) count(_ net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch state {
	case http.StateNew:
		s.open++
		s.peak = max(s.peak, s.open)
	case http.StateClosed, http.StateHijacked:
		s.open--
	}
}

// Received returns the first few HTTP/1 requests, the failed ones included.
func (s *Server) Received() []Received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

// PeakConnections returns the most connections that were open at once.
func (s *Server) PeakConnections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

// BusyConnections returns a [Soak.Connections] for this server and its only client.
func (s *Server) BusyConnections(client *http.Client) func() int {
	return func() int {
		client.CloseIdleConnections()
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.open
	}
}
