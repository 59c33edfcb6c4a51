package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"syscall"
)

// memory is a [network] without sockets, for the fake clock and for scenarios that run beside many others.
type memory struct {
	mu      sync.Mutex
	servers map[string]http.Handler
	ports   int
}

func newMemory() *memory { return &memory{servers: make(map[string]http.Handler)} }

func (m *memory) transport() http.RoundTripper { return m }

func (m *memory) serve(handler http.Handler) (string, func(), error) { return m.listen("0", handler) }

func (m *memory) spawn(_ context.Context, port string) (string, func(), error) {
	return m.listen(port, newDependency())
}

func (m *memory) listen(port string, handler http.Handler) (string, func(), error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if port == "0" {
		m.ports++
		port = strconv.Itoa(m.ports)
	}
	m.servers[port] = handler
	return port, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.servers, port)
	}, nil
}

// valueless ends with a client's context but, like a real connection, carries none of its values.
type valueless struct{ context.Context }

func (valueless) Value(any) any { return nil }

func (m *memory) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	m.mu.Lock()
	handler, up := m.servers[req.URL.Port()]
	m.mu.Unlock()
	if !up {
		return nil, syscall.ECONNREFUSED
	}
	defer func() {
		if p := recover(); p == http.ErrAbortHandler { //nolint:errorlint // net/http compares it in the same way
			err = req.Context().Err()
			if err == nil {
				err = io.EOF
			}
		} else if p != nil {
			panic(p)
		}
	}()
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, req.WithContext(valueless{req.Context()}))
	return reply.Result(), nil
}
