package resilhttp

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// A ping must not be so eager that it closes a slow link, nor so late that a dead one takes many calls with it.
const (
	shortestPing = time.Second
	longestPing  = 15 * time.Second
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
// with timeout off lifts that last limit. An HTTP/2 connection that has been
// silent for the timeout is pinged, and closed if it stays so. Live settings do
// not change a transport.
func NewTransport(reg *resil.Registry, client string) (*http.Transport, error) {
	registry := resilimpl.StateOf(reg)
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
		longest = max(longest, method.Timeout.Attempt)
		timed = timed && method.Timeout.Attempt > 0
		// Under covers=open or timeout off, a body stays open after its slot is freed.
		capped = capped && timed && method.Pool != nil && method.Timeout.Covers != resilimpl.CoversOpen
		if pool := method.Pool; pool != nil && !pools[pool.Name] {
			pools[pool.Name] = true
			slots += pool.Size
		}
	}

	ping := min(max(cmp.Or(longest, longestPing), shortestPing), longestPing)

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
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: ping, PingTimeout: ping},
	}
	if capped {
		transport.MaxConnsPerHost = slots
	}
	if longest > 0 {
		dialer.Timeout, transport.TLSHandshakeTimeout = longest/100*45, longest/100*45
	}
	if timed {
		transport.ResponseHeaderTimeout = longest / 100 * 90
	}
	return transport, nil
}
