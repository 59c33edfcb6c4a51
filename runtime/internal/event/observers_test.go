package event_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/runtime/internal/event"
)

func TestABrokenObserverIsLoggedOnceAndHarmsNoOther(t *testing.T) {
	var log bytes.Buffer
	observers, heard := event.Observers{Log: slog.New(slog.NewTextHandler(&log, nil))}, 0
	stopBroken := observers.Observe(func(context.Context, event.Event) { panic("boom") })
	stop := observers.Observe(func(context.Context, event.Event) { heard++ })
	for range 3 {
		observers.Notify(t.Context(), event.Event{})
	}
	stopBroken()
	stop()
	observers.Notify(t.Context(), event.Event{})
	if logged := strings.Count(log.String(), "panic=boom"); heard != 3 || logged != 1 || observers.Observed() {
		t.Errorf("heard %d events, logged %d panics, and still observed: %v", heard, logged, observers.Observed())
	}
}
