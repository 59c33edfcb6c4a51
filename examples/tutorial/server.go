package main

import (
	"io"
	"net/http"
	"sync/atomic"
)

// unreliableBank plays the bank's side.
type unreliableBank struct{ failNext, hangs atomic.Bool }

func (b *unreliableBank) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	switch {
	case b.hangs.Load():
		<-req.Context().Done()
	case b.failNext.Swap(false):
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		_, _ = io.WriteString(w, "1.08")
	}
}
