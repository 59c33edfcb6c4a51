package resilhttp

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// requestBody is the body of a request at a guarded transport. It can go out
// again after a dial has failed, and is closed if it never goes out.
type requestBody interface {
	resilimpl.Argument
	// attach returns req, or a copy of it, with the body for one attempt.
	attach(req *http.Request, w *resilimpl.Watch) *http.Request
}

// bodyOf returns the request's body, or nil if it has none, and the method that looks after it.
func bodyOf(req *http.Request, m resilimpl.Method) (_ resilimpl.Method, body requestBody) {
	switch {
	case req.Body == nil || req.Body == http.NoBody:
		return m, nil
	case req.GetBody != nil && req.ContentLength > 0 && req.ContentLength <= maxBuffered:
		body = &smallBody{unsent: req.Body, again: req.GetBody}
	default:
		body = &upload{source: req.Body}
	}
	return m.Using(body), body
}

// smallBody fits the socket's buffer. It keeps its type, by which net/http sends it in one packet with the header.
type smallBody struct {
	unsent  io.ReadCloser
	again   func() (io.ReadCloser, error)
	rewound bool
}

func (b *smallBody) attach(req *http.Request, _ *resilimpl.Watch) *http.Request {
	if b.rewound {
		req = req.WithContext(req.Context())
		req.Body = b.unsent
	}
	b.unsent = nil
	return req
}

func (b *smallBody) Reusable() bool { return true }

func (b *smallBody) Rewind() bool {
	b.Finish()
	fresh, err := b.again()
	if err == nil {
		b.unsent, b.rewound = fresh, true
	}
	return err == nil
}

func (b *smallBody) Finish() {
	if b.unsent != nil {
		_ = b.unsent.Close() // the call's own error says more
		b.unsent = nil
	}
}

// upload is a body that may take long to send. Each read of it shows that bytes are
// moving, and neither the time until the last read nor a failed one is the server's.
type upload struct {
	source io.ReadCloser

	mu       sync.Mutex
	attached time.Time     // when the latest attempt began
	spent    time.Duration // from then until the latest read
	reading  int
	touched  bool
	failure  error
	inUse    int // by attempts whose transport has not closed it
	finished bool
	closed   bool
}

func (u *upload) attach(req *http.Request, w *resilimpl.Watch) *http.Request {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.attached = time.Now()
	u.inUse++
	req = req.WithContext(req.Context())
	req.Body = &uploading{upload: u, next: u.source, watch: w, close: sync.OnceValue(u.release)}
	if again := req.GetBody; again != nil {
		// The transport asks for the body again when it finds its connection dead.
		req.GetBody = func() (io.ReadCloser, error) {
			fresh, err := again()
			if err != nil {
				return nil, err
			}
			return &uploading{upload: u, next: fresh, watch: w, close: fresh.Close}, nil
		}
	}
	return req
}

// release is an attempt's Close. A body that nobody has read stays open, for the next attempt.
func (u *upload) release() error {
	u.mu.Lock()
	u.inUse--
	u.mu.Unlock()
	return u.closeIfOver()
}

func (u *upload) Finish() {
	u.mu.Lock()
	u.finished = true
	u.mu.Unlock()
	_ = u.closeIfOver() // the call's own error says more
}

func (u *upload) closeIfOver() error {
	u.mu.Lock()
	over := !u.closed && u.inUse == 0 && (u.touched || u.finished)
	u.closed = u.closed || over
	u.mu.Unlock()
	if over {
		return u.source.Close()
	}
	return nil
}

func (u *upload) Reusable() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return !u.touched
}

func (u *upload) Rewind() bool { return u.Reusable() }

// Spent and Caused tell the call what was not the server's doing.
func (u *upload) Spent() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.reading > 0 {
		return time.Since(u.attached)
	}
	return u.spent
}

func (u *upload) Caused(err error) (caused, replays bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.failure != nil && errors.Is(err, u.failure), false
}

// uploading is what one attempt reads an upload through.
type uploading struct {
	*upload
	next  io.Reader
	watch *resilimpl.Watch
	close func() error
}

func (u *uploading) Read(p []byte) (int, error) {
	u.watch.Pause()
	defer u.watch.Resume()
	u.mu.Lock()
	u.touched = true
	u.reading++
	u.mu.Unlock()

	n, err := u.next.Read(p)

	u.mu.Lock()
	defer u.mu.Unlock()
	u.reading--
	u.spent = time.Since(u.attached)
	if err != nil && err != io.EOF {
		u.failure = err
	}
	return n, err
}

func (u *uploading) Close() error { return u.close() }
