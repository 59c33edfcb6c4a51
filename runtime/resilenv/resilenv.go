// Package resilenv lets a registry be operated through two environment variables,
// with no other code. The package that resilgen init --all writes calls it.
package resilenv

import (
	"context"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilprom"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

// The variables. Each does nothing unless it is set.
const (
	// Listen is an address, such as 127.0.0.1:9464. It gets the status page at /, the
	// snapshot at /snapshot, and Prometheus metrics at /metrics. They have no authentication.
	Listen = "RESIL_LISTEN"
	// Settings is the path of a file of live settings, which is watched.
	Settings = "RESIL_SETTINGS"
)

const (
	// retryPause is the time between two tries of a settings file that was refused at the start.
	retryPause = time.Second
	// headerTimeout keeps idle peers from holding connections of the status page.
	headerTimeout = 10 * time.Second
)

// Start does what the variables ask for, until ctx ends. The settings are in force when it
// returns. It logs a port that is taken, or a file that is refused, and the program goes on:
// a second command of the same program, such as a health check, has the same environment.
func Start(ctx context.Context, reg *resil.Registry) {
	if path := os.Getenv(Settings); path != "" {
		watch(ctx, reg, path)
	}
	if address := os.Getenv(Listen); address != "" {
		serve(ctx, reg, address)
	}
}

func watch(ctx context.Context, reg *resil.Registry, path string) {
	// Under a context that has ended, Watch applies the file once.
	once, cancel := context.WithCancel(ctx)
	cancel()
	if err := resilconfig.Watch(once, reg, path); err != nil {
		reg.Logger().Error("resil: "+Settings+" is refused, so the annotations stay in force", "path", path, "error", err)
	}
	go func() {
		for resilconfig.Watch(ctx, reg, path) != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(retryPause):
			}
		}
	}()
}

func serve(ctx context.Context, reg *resil.Registry, address string) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		reg.Logger().Error("resil: cannot serve the status page on "+Listen, "error", err)
		return
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(resilprom.NewCollector(reg))
	page := resilstatus.Handler(reg)

	mux := http.NewServeMux()
	mux.Handle("/", page)
	mux.Handle("/metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("/snapshot", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept", "application/json")
		page.ServeHTTP(w, r)
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: headerTimeout}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // nobody is left to tell
	go server.Serve(listener)                             //nolint:errcheck // it returns only once it is closed
	reg.Logger().Info("resil: serving the status page", "address", listener.Addr().String())
}
