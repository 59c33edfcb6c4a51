//go:build go1.26

package resilhttp_test

import (
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// transportFor returns the transport of a client with one method for each policy.
func transportFor(t *testing.T, policies ...resilimpl.Policy) *http.Transport {
	t.Helper()
	reg := resil.NewRegistry()
	if _, err := resilimpl.Register(reg, "test", func(_ *struct{}, d *resilimpl.Declaration) {
		for i, policy := range policies {
			d.Method(string(rune('A'+i)), policy)
		}
	}); err != nil {
		t.Fatal(err)
	}
	transport, err := resilhttp.NewTransport(reg, "test")
	if err != nil {
		t.Fatal(err)
	}
	return transport
}

func TestTransportFitsThePolicies(t *testing.T) {
	method := func(timeout time.Duration, pool string, size int) resilimpl.Policy {
		policy := resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: timeout}}
		if pool != "" {
			policy.Pool = policytest.Of("pool").Pool
			policy.Pool.Name, policy.Pool.Size = pool, size
		}
		return policy
	}
	type limits struct {
		conns, idle int
		tls, header time.Duration
	}
	const s, ms = time.Second, time.Millisecond
	opening := method(s, "a", 8)
	opening.Lasting, opening.Timeout.Covers = true, resilimpl.CoversOpen
	for name, test := range map[string]struct {
		methods []resilimpl.Policy
		want    limits
	}{
		"a shared pool":                      {[]resilimpl.Policy{method(s, "a", 8), method(2*s, "a", 8)}, limits{8, 8, 900 * ms, 1800 * ms}},
		"two pools":                          {[]resilimpl.Policy{method(s, "a", 8), method(s, "b", 3)}, limits{11, 11, 450 * ms, 900 * ms}},
		"a method with no pool":              {[]resilimpl.Policy{method(s, "a", 8), method(s, "", 0)}, limits{0, 8, 450 * ms, 900 * ms}},
		"one timeout off":                    {[]resilimpl.Policy{method(s, "a", 8), method(0, "a", 8)}, limits{0, 8, 450 * ms, 0}},
		"responses that outlive their slots": {[]resilimpl.Policy{opening}, limits{0, 8, 450 * ms, 900 * ms}},
		"nothing to go by":                   {[]resilimpl.Policy{method(0, "", 0)}, limits{0, 2, 10 * s, 0}},
	} {
		tr := transportFor(t, test.methods...)
		if got := (limits{tr.MaxConnsPerHost, tr.MaxIdleConnsPerHost, tr.TLSHandshakeTimeout, tr.ResponseHeaderTimeout}); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestTransportNamesTheStepThatStalled(t *testing.T) {
	for scheme, want := range map[string]string{"https": "TLS handshake timeout", "http": "timeout awaiting response headers"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			// The kernel completes the connection, and nobody ever accepts it.
			silent, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer silent.Close()
			transport := transportFor(t, resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: 2 * time.Second}})
			resp, err := transport.RoundTrip(requestTo(t, http.MethodGet, scheme+"://"+silent.Addr().String(), nil))
			if err == nil {
				resp.Body.Close()
			}
			if err == nil || !strings.Contains(err.Error(), want) || !resil.Transient(err) {
				t.Errorf("got %v, want a transient %q", err, want)
			}
		})
	}
}

// grpc-go closes the connection after three pings that come less than five minutes apart, and a quiet stream with it.
func TestTransportPingsNoMoreThanGRPCAllows(t *testing.T) {
	transport := transportFor(t, resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: time.Second}})
	if ping := transport.HTTP2.SendPingTimeout; ping <= 5*time.Minute {
		t.Errorf("it pings after %v", ping)
	}
}

func TestTransportNeedsItsClient(t *testing.T) {
	if _, err := resilhttp.NewTransport(resil.NewRegistry(), "shop.Doer"); err == nil || !strings.Contains(err.Error(), `"shop.Doer"`) {
		t.Errorf("got %v, want an error that names the client", err)
	}
}
