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

// ReadFrom lets net/http go on sending files without copying them.
func (w *signalWriter) ReadFrom(r io.Reader) (int64, error) { return io.Copy(w.ResponseWriter, r) }
