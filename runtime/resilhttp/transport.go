package resilhttp

import (
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

const (
	// pingAfter is just over the five minutes that gRPC's servers demand between pings. They drop a client that sends more.
	pingAfter = 5*time.Minute + 10*time.Second
	// leastSilence keeps a short timeout from closing a slow link.
	leastSilence = 2 * time.Second
)

// NewTransport returns a transport for one dependency, fitted to the declared
// policies of the named client, which must have been constructed:
//
//	client := new(http.Client)
//	doer, err := NewResilientDoer(reg, client)
//	...
//	client.Transport, err = resilhttp.NewTransport(reg, "shop.Doer")
//
// It keeps as many idle connections to a host as the client's pools have slots,
// and opens no more than that if every open response holds a slot. Dialling and
// the TLS handshake each get 45% of the client's longest attempt timeout, and the
// wait for headers gets 90%, so the error names the step that stalled; a method
// with timeout off lifts that last limit. On Linux, a connection is closed
// if its peer acknowledges nothing for the timeout, so that an HTTP/2 connection
// to a host that has vanished does not take every call with it. Live settings do
// not change a transport.
func NewTransport(reg *resil.Registry, client string) (*http.Transport, error) {
	registry := state.Of(reg)
	registry.Lock()
	defer registry.Unlock()
	registered := registry.Clients[client]
	if registered == nil {
		return nil, fmt.Errorf("resilhttp: no client is named %q: construct its wrapper first", client)
	}
	var longest time.Duration
	var slots int
	pools, timed, capped := make(map[string]bool), true, true
	for _, m := range registered.Methods {
		method := &m.Declared
		longest = max(longest, method.Timeout.Enforced())
		timed = timed && method.Timeout.Enforced() > 0
		// Under covers=open or timeout off, a body stays open after its slot is freed.
		capped = capped && timed && method.Pool != nil && method.Timeout.Covers != resilimpl.CoversOpen
		if pool := method.Pool; pool != nil && !pools[pool.Name] {
			pools[pool.Name] = true
			slots += pool.Size
		}
	}

	// The values that are not derived here are those of http.DefaultTransport.
	dialer := &net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           dialer.DialContext,
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   max(slots, http.DefaultMaxIdleConnsPerHost),
		IdleConnTimeout:       90 * time.Second,
		TLSHandshakeTimeout:   10 * time.Second,
		ExpectContinueTimeout: time.Second,
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: pingAfter},
	}
	if capped {
		transport.MaxConnsPerHost = slots
	}
	if longest > 0 {
		dialer.Timeout, transport.TLSHandshakeTimeout = longest/100*45, longest/100*45
	}
	if timed {
		transport.ResponseHeaderTimeout = longest / 100 * 90
		// The kernel also counts the time for which a server reads nothing, which a call without a timeout must be free to wait out.
		dialer.Control = func(_, _ string, conn syscall.RawConn) error {
			return limitUnacknowledged(conn, max(longest, leastSilence))
		}
	}
	return transport, nil
}
