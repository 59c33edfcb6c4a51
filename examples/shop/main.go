// Shop is an order service that calls three others through generated wrappers.
// It sends itself traffic while its inventory service is healthy, slow, dead and
// healthy again, and prints what the callers saw.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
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
	if _, err := run(context.Background(), os.Stdout, outage); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, phases []phase) ([]tally, error) {
	backends := startBackends()
	defer backends.close()
	// The table shows the breaker's changes, so their log lines are left out.
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
	orders, err := newOrders(reg, backends)
	if err != nil {
		return nil, err
	}

	const row = "%-10s %5v %8v %9v %8v %7v %8v  %s\n"
	fmt.Fprintf(out, "Calls to the inventory service, from %d visitors a second:\n\n", visitorsPerSecond)
	fmt.Fprintf(out, row, "inventory", "ok", "retried", "fallback", "refused", "failed", "slowest", "breaker")
	var tallies []tally
	state := string(resil.Closed)
	for _, p := range phases {
		backends.setHealth(p.health)
		stop := watchInventory(reg)
		sendTraffic(ctx, orders, p.length)
		t := stop()
		states := append([]string{state}, t.breaker...)
		state = states[len(states)-1]
		fmt.Fprintf(out, row, p.name, t.ok, t.retried, t.fallback, t.refused, t.failed, t.slowest.Round(time.Millisecond), strings.Join(states, " → "))
		tallies = append(tallies, t)
	}
	return tallies, orders.inventory.Close()
}
