// Shop is an order service that calls three others through generated wrappers.
// It sends itself traffic while its inventory service is healthy, slow, dead and
// healthy again, and prints what the callers saw.
//
// Its flags add a status page, metrics, traces and live settings: see -help.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

type phase struct {
	name   string
	health health
	length time.Duration
}

var outage = []phase{
	{"healthy", healthy, 2 * time.Second},
	{"slow", slow, 4 * time.Second},
	{"dead", dead, 3 * time.Second},
	{"recovered", healthy, 4 * time.Second},
}

func main() {
	var o options
	flag.StringVar(&o.listen, "listen", "", "serve /status and /metrics on this `address`, such as 127.0.0.1:8080")
	flag.StringVar(&o.settings, "settings", "", "watch this `file` of live settings, and log the changes")
	flag.StringVar(&o.otel, "otel", "", "write OpenTelemetry spans and metrics to this `file`")
	rounds := flag.Uint("rounds", 1, "how often to go through the outage")
	calm := flag.Duration("calm", 0, "how long to stay healthy before that, which gives resilgen tune its data")
	flag.Parse()

	// The table shows the breaker's changes, so log lines are left out unless settings need them.
	o.logger = slog.New(slog.DiscardHandler)
	if o.settings != "" {
		o.logger = slog.Default()
	}
	phases := slices.Repeat(outage, int(*rounds))
	if *calm > 0 {
		phases = slices.Insert(phases, 0, phase{"calm", healthy, *calm})
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	_, err := run(ctx, os.Stdout, o, phases)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, o options, phases []phase) (tallies []tally, err error) {
	s, err := openShop(o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if s.url != "" {
		fmt.Fprintf(out, "Status page: %s/status\nMetrics:     %[1]s/metrics\n\n", s.url)
	}

	const row = "%-10s %5v %8v %9v %8v %7v %8v  %s\n"
	fmt.Fprintf(out, "Calls to the inventory service, from %d visitors a second:\n\n", visitorsPerSecond)
	fmt.Fprintf(out, row, "inventory", "ok", "retried", "stale", "refused", "failed", "slowest", "breaker")
	state := string(resil.Closed)
	for _, p := range phases {
		if ctx.Err() != nil {
			break
		}
		s.backends.setHealth(p.health)
		stop := watchInventory(s.reg)
		s.sendTraffic(ctx, p.length)
		t := stop()
		states := append([]string{state}, t.breaker...)
		state = states[len(states)-1]
		fmt.Fprintf(out, row, p.name, t.ok, t.retried, t.stale, t.refused, t.failed, t.slowest.Round(time.Millisecond), strings.Join(states, " → "))
		tallies = append(tallies, t)
	}
	return tallies, nil
}
