package main

import (
	"io"
	"log/slog"
	"slices"
	"testing"
	"time"
)

func TestOutage(t *testing.T) {
	tallies, err := run(t.Context(), io.Discard, options{logger: slog.New(slog.DiscardHandler)}, []phase{
		{"healthy", healthy, time.Second},
		{"dead", dead, 2 * time.Second},
		{"recovered", healthy, 4 * time.Second},
	})
	if err != nil {
		t.Fatal(err)
	}
	before, during, after := tallies[0], tallies[1], tallies[2]
	if before.ok == 0 {
		t.Errorf("no call succeeded while the inventory was healthy: %+v", before)
	}
	if during.stale == 0 || during.refused == 0 || !slices.Contains(during.breaker, "open") {
		t.Errorf("while it was dead, want stale answers, refusals and an open breaker: %+v", during)
	}
	if after.ok == 0 || !slices.Contains(after.breaker, "closed") {
		t.Errorf("after it recovered, want successes and a closed breaker: %+v", after)
	}
}
