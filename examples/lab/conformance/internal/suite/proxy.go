package suite

import (
	"bytes"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy stands between a client and its server on loopback, and can fail as a network does.
type proxy struct {
	addr     string
	server   string
	decode   func([]byte) []byte // may be nil
	listener net.Listener
	running  sync.WaitGroup

	mu      sync.Mutex
	clients map[net.Conn]bool
	refuses bool
	marker  []byte
	resume  chan struct{} // ends the silence that the marker starts; nil if the replies are dropped
	fault   Fault
	failed  func() // is called for each request that meets the fault
}

func newProxy(t *testing.T, server string, decode func([]byte) []byte) *proxy {
	listener := Listen(t)
	p := &proxy{addr: listener.Addr().String(), server: server, decode: decode, listener: listener, clients: make(map[net.Conn]bool)}
	p.running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			p.running.Go(func() { p.relay(conn) })
		}
	})
	t.Cleanup(func() {
		p.close()
		p.running.Wait()
	})
	return p
}

func (p *proxy) relay(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	refuses := p.refuses
	p.clients[client] = true
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.clients, client)
	}()
	if refuses {
		return
	}
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	var silence atomic.Pointer[chan struct{}]
	p.running.Go(func() {
		pump(client, server, func([]byte) bool {
			resume := silence.Load()
			if resume != nil && *resume != nil {
				<-*resume
			}
			return resume == nil || *resume != nil
		})
	})
	pump(server, client, func(sent []byte) bool {
		if p.decode != nil {
			sent = p.decode(sent)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.fault.Request != "" && bytes.Contains(sent, []byte(p.fault.Request)) {
			p.failed()
			_, _ = client.Write([]byte(p.fault.Reply)) // the client has gone
			_ = client.Close()
			return false
		}
		if p.marker != nil && bytes.Contains(sent, p.marker) {
			p.marker = nil
			silence.Store(new(p.resume))
		}
		return true
	})
}

// pump copies what passes lets through, until either side fails.
func pump(to, from net.Conn, passes func([]byte) bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		if passes(buffer[:n]) {
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
}

// muteAfter drops all replies on the first connection that sends text.
func (p *proxy) muteAfter(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.marker, p.resume = []byte(text), nil
}

// stallAfter holds back the replies on the first connection that sends text, until release is called.
func (p *proxy) stallAfter(text string) (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	resume := make(chan struct{})
	p.marker, p.resume = []byte(text), resume
	return sync.OnceFunc(func() { close(resume) })
}

// fail keeps the fault's requests from the server, and answers them itself.
func (p *proxy) fail(fault Fault, failed func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault, p.failed = fault, failed
}

// cut closes the connections that are open.
func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.clients {
		_ = conn.Close()
	}
}

// hangUp closes every connection from now on, as a load balancer with no backend does.
func (p *proxy) hangUp() {
	p.mu.Lock()
	p.refuses = true
	p.mu.Unlock()
	p.cut()
}

// close is hangUp, and nothing listens any more.
func (p *proxy) close() {
	_ = p.listener.Close()
	p.hangUp()
}

func (p *proxy) idle() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.clients) > 0 {
		return fmt.Errorf("%d of them", len(p.clients))
	}
	return nil
}
