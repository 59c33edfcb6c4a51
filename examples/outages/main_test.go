package main

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary be the dependency.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "-"+dependencyFlag {
		main()
		return
	}
	m.Run()
}

func TestARealProcessIsKilledAndRestarted(t *testing.T) {
	d := killAndRestart()
	d.Title = "<b>Kill</b>"
	d.targets = []target{atLeast(fromCache, 100), atLeast(closedAfter, -1000)} // none that a busy machine could miss
	path := filepath.Join(t.TempDir(), "report.html")
	var out strings.Builder
	if err := runAll(t.Context(), []scenario{d}, path, &out, io.Discard); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Count(string(page), "<svg"); got != len(d.Charts)*len(d.Contenders) {
		t.Errorf("the report has %d charts", got)
	}
	for _, unwanted := range []string{d.Title, "NaN", "ZgotmplZ", "<script", "://"} {
		if strings.Contains(string(page), unwanted) {
			t.Errorf("the report contains %s", unwanted)
		}
	}
}

func TestAnInterruptedRunSaysWhy(t *testing.T) {
	why := errors.New("out of time")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 500*time.Millisecond, why)
	defer cancel()
	if err := runAll(ctx, []scenario{hang(), queueing()}, filepath.Join(t.TempDir(), "r.html"), io.Discard, io.Discard); !errors.Is(err, why) {
		t.Errorf("got %v", err)
	}
}

func TestChoose(t *testing.T) {
	if got, err := choose(allScenarios(callers{}), "hang, storm"); err != nil || strings.Join(names(got), " ") != "hang storm" {
		t.Errorf("got %v and %v", names(got), err)
	}
	if _, err := choose(allScenarios(callers{}), "strom"); err == nil || !strings.Contains(err.Error(), "there are ride, ") {
		t.Errorf("got %v", err)
	}
}

func TestAChartLeavesGaps(t *testing.T) {
	line, _ := series{0, 10, math.NaN(), 5}.paths(10)
	if want := "M0.00 100.00H25.00L25.00 0.00H50.00M75.00 50.00H100.00"; line != want {
		t.Errorf("got %s, want %s", line, want)
	}
}
