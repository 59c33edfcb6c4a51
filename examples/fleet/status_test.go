package main

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

type instantGeocoder struct{}

func (instantGeocoder) Locate(context.Context, string) error { return nil }

func TestTheStatusPageNamesAStoreThatIsDown(t *testing.T) {
	server := servers.Redis(t)
	rdb := newRedis(server.Addr)
	defer rdb.Close()
	geocoder, reg, err := share(instantGeocoder{}, rdb, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	// await makes some calls every 50ms until the diagnosis is as wanted. Its bound allows for a busy machine.
	await := func(calls int, wanted func(diagnosis string, degraded bool) bool) {
		t.Helper()
		var diagnosis string
		for range 600 {
			for range calls {
				_ = geocoder.Locate(t.Context(), "") // the diagnosis says what became of it
			}
			time.Sleep(50 * time.Millisecond)
			s := reg.Snapshot()
			diagnosis = fmt.Sprint(resilstatus.Diagnose(s))
			if wanted(diagnosis, s.Limits[0].Degraded) {
				return
			}
		}
		t.Fatalf("the diagnosis stayed %s", diagnosis)
	}
	well := func(diagnosis string, degraded bool) bool { return diagnosis == "[]" && !degraded }

	// 200 calls a second are within the fleet's limit, and above this process's share.
	await(10, well)
	server.Kill()
	await(10, func(diagnosis string, degraded bool) bool {
		return degraded && strings.Contains(diagnosis, "is rate limited") && strings.Contains(diagnosis, "Bring the limit's store back")
	})
	server.Start()
	await(1, well)
}
