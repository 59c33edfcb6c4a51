//go:build go1.26

package resilredis_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// These stand for what a scripted server does in place of a reply.
const (
	hangUp     = "hang up"
	staySilent = "stay silent"
)

// scripted speaks just enough RESP to give every INCR one answer, so that the
// errors under test are those that go-redis really makes.
type scripted struct {
	addr   *net.TCPAddr
	answer string
	incrs  atomic.Int64
}

func serve(t *testing.T, answer string) *scripted {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &scripted{addr: listener.Addr().(*net.TCPAddr), answer: answer}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { server.converse(conn) })
		}
	})
	// Clients are made later, so they are closed first, which ends the conversations.
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return server
}

func (s *scripted) converse(conn net.Conn) {
	defer conn.Close()
	for in := bufio.NewReader(conn); ; {
		command, err := readCommand(in)
		if err != nil {
			return
		}
		reply := "-ERR unknown command"
		switch strings.Join(command, " ") {
		case "ping":
			reply = "+PONG"
		case "cluster slots":
			reply = fmt.Sprintf("*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$9\r\n127.0.0.1\r\n:%d", s.addr.Port)
		case "incr n":
			s.incrs.Add(1)
			reply = s.answer
		}
		switch reply {
		case hangUp:
			return
		case staySilent:
		default:
			fmt.Fprint(conn, reply, "\r\n")
		}
	}
}

func readCommand(in *bufio.Reader) ([]string, error) {
	var count int
	if _, err := fmt.Fscanf(in, "*%d\n", &count); err != nil {
		return nil, err
	}
	words := make([]string, count)
	for i := range words {
		var size int
		if _, err := fmt.Fscanf(in, "$%d\n", &size); err != nil {
			return nil, err
		}
		word := make([]byte, size+len("\r\n"))
		if _, err := io.ReadFull(in, word); err != nil {
			return nil, err
		}
		words[i] = string(word[:size])
	}
	return words, nil
}

func closing[C io.Closer](t *testing.T, client C) C {
	t.Cleanup(func() { _ = client.Close() })
	return client
}
