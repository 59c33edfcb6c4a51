package main

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestSignalsStopACommandThatIgnoresItsContext(t *testing.T) {
	for count, want := range map[int]time.Duration{1: grace, 2: 0} {
		synctest.Test(t, func(t *testing.T) {
			signals, exited, start := make(chan os.Signal), make(chan struct{}), time.Now()
			ctx := interruptible(signals, func() { close(exited) })
			for range count {
				signals <- os.Interrupt
			}
			<-ctx.Done()
			<-exited
			if time.Since(start) != want {
				t.Errorf("after %d signals it exited in %v, want %v", count, time.Since(start), want)
			}
		})
	}
}
