package resilhttp

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// signalWriter adds [RetryHeader] to a failure. Its other methods keep the
// abilities of the writer beneath within reach, and report
// [http.ErrNotSupported] where that lacks one.
type signalWriter struct {
	http.ResponseWriter
	gaveUp func() bool
}

func (w *signalWriter) WriteHeader(status int) {
	if status >= http.StatusBadRequest && w.gaveUp() {
		w.Header().Set(RetryHeader, noRetry)
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap serves [http.ResponseController].
func (w *signalWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *signalWriter) Flush() {
	_ = w.FlushError() // http.Flusher has no way to report it
}

func (w *signalWriter) FlushError() error {
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *signalWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

// CloseNotify is for the frameworks that still assert [http.CloseNotifier]. If nothing beneath has it, the channel never fires.
func (w *signalWriter) CloseNotify() <-chan bool {
	if notifier, ok := beneath[interface{ CloseNotify() <-chan bool }](w.ResponseWriter); ok {
		return notifier.CloseNotify()
	}
	return nil
}

func (w *signalWriter) Push(target string, opts *http.PushOptions) error {
	if pusher, ok := beneath[http.Pusher](w.ResponseWriter); ok {
		return pusher.Push(target, opts)
	}
	return http.ErrNotSupported
}

func (w *signalWriter) WriteString(s string) (int, error) { return io.WriteString(w.ResponseWriter, s) }

// beneath finds an ability that [http.ResponseController] lacks, in the way that it would.
func beneath[T any](w http.ResponseWriter) (_ T, ok bool) {
	for {
		able, ok := w.(T)
		wrapper, wraps := w.(interface{ Unwrap() http.ResponseWriter })
		if ok || !wraps {
			return able, ok
		}
		w = wrapper.Unwrap()
	}
}

// ReadFrom lets net/http go on sending files without copying them.
func (w *signalWriter) ReadFrom(r io.Reader) (int64, error) { return io.Copy(w.ResponseWriter, r) }
