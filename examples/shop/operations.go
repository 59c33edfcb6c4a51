package main

import (
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilprom"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

// operations is what operators see of the shop.
func operations(reg *resil.Registry) http.Handler {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(resilprom.NewCollector(reg))
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.Handle("/status", resilstatus.Handler(reg))
	return mux
}

// serve serves handler on address until stop is called.
func serve(address string, handler http.Handler) (url string, stop func() error, _ error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return "http://" + listener.Addr().String(), server.Close, nil
}
