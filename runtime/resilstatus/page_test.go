//go:build go1.26

package resilstatus_test

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilreuse"
)

// record returns the readings of a scene.
func record(t *testing.T, play func(*scene)) (readings [][]byte) {
	synctest.Test(t, func(*testing.T) {
		s := newScene()
		play(s)
		s.calls.Wait()
		readings = s.readings
	})
	return readings
}

// badNight has every kind of card and notice. Its readings begin in mid-outage.
func badNight(t *testing.T) [][]byte {
	return record(t, func(s *scene) {
		tenants := s.client("tenants", "timeout 1s", "breaker per=x", "pool per=x each=5", "limit 1/h per=x keys=1")
		hedged := s.client("profiles", "timeout 1s", "hedge 5ms", "pool adaptive size=8", "limit quota 500/s")
		catalog := s.client("catalog", "timeout 1s", "stale 10m for=everyone", "coalesce for=everyone")
		wrapper, kept, began := new(resilreuse.Client).NewWrapper(), new(resilreuse.Method), time.Now()
		s.client("unused", "timeout 1s", "breaker")
		calls := []func(int){
			calling(s.client(markupName, "timeout 50s", "breaker failures=50%"), reset),
			calling(s.client("search", "timeout 1s", "pool size=1"), takes(25*ms)),
			calling(s.client("odd", "timeout 1s"), failsWith(&fs.PathError{Err: fs.ErrClosed})),
			calling(s.client("watched", "breaker failures=50%"), reset),
			func(n int) {
				key := resilarg.KeyOf(n%4 + 1)
				calling(tenants.BreakerKey(key).PoolKey(key).LimitKey(key), takes(ms))(n)
			},
			func(int) {
				read := resilreuse.Read[int]{Copy: func(_ *resilreuse.Copier, n int) int { return n }}
				_, _ = resilreuse.Call(context.Background(), catalog, wrapper.Key(kept), read, func(ctx context.Context) (int, error) {
					if time.Since(began) > time.Second {
						return 0, reset(ctx)
					}
					return 1, takes(30 * ms)(ctx)
				})
			},
			func(int) { _ = resilimpl.DoAsync(context.Background(), hedged, takes(8*ms)) },
		}
		if err := s.reg.SetBreakerMode("watched", resil.ModeObserve); err != nil {
			t.Error(err)
		}
		if err := resilconfig.Apply(s.reg, []byte(`{clients: {"<*": {timeout: 40s, breaker: cooldown=1m}}}`)); err != nil {
			t.Error(err)
		}
		_ = resilconfig.Apply(s.reg, []byte(`{clients: {serch: {timeout: 1s}}}`))
		s.play(14, calls...)
	})[4:]
}

func TestPageNamesTheCause(t *testing.T) {
	notes := visit{readings: badNight(t), script: `
		note("first", text());
		await polls(3);
		for (const id of ["troubles", "units", "changes", "methods", "overrides"]) note(id, text("#" + id));
		note("pool", $('[data-key="pool search"]').className);
		note("markup", $("main").innerHTML);`,
	}.run(t)
	expectText(t, notes["first"], markupName+" is down.", "measuring", "!No dependency is in trouble", "!0 answered", "!restarted")
	expectText(t, notes["troubles"], "search has filled its pool.", "raise the pool's size", "tenants is rate limited.", "got the last good answer",
		"settings have been refused since", `no client is named "serch"`, "Limit quota cannot reach its store.")
	expectText(t, notes["units"], "open for 8s", "next probe in 52", "mode=observe", "would refuse", "keys open 0 of 4", "calls sharing a key",
		"adaptive, up to 8", "store unreachable", "1 not in use", "0 to 1 ", "1 min ago", "!slow")
	expectText(t, notes["pool"], "troubled")
	expectText(t, notes["changes"], "Breaker watched: closed → open attempts: 20, failed: 20", "Setting timeout", "Setting breaker", "2000")
	expectText(t, notes["methods"], "overridden: timeout", "timeout 40s", "no timeout", "hedges", "100 stale", "stale answers", "coalesced", "100 refused", "100 errors", "1 method not called yet", "//resil:expect *fs.PathError", "0 to 100")
	expectText(t, notes["overrides"], "timeout "+markupName+".Get 50s 40s")
	expectText(t, notes["markup"], `<rect class="good"`, `<path class="info" d="M`, "!<b id", "!NaN", "!undefined", "!Infinity")
}

func TestPageCanBeRead(t *testing.T) {
	readings := badNight(t)
	for _, dark := range []bool{false, true} {
		notes := visit{readings: readings, dark: dark, script: `
			await polls(2);
			note("dark", frame.contentWindow.matchMedia("(prefers-color-scheme: dark)").matches);
			note("faint", faint());
			for (const width of [390, 768, 1024]) {
				frame.width = width;
				await sleep(10);
				note(width, [...cutOff(), ...broken()]);
			}`,
		}.run(t)
		expectText(t, notes["dark"], strconv.FormatBool(dark))
		for _, name := range []string{"faint", "390", "768", "1024"} {
			if unreadable, noted := notes[name]; !noted || unreadable != "" {
				t.Errorf("dark=%t, %s: %s", dark, name, unreadable)
			}
		}
	}
}

func TestRedrawLeavesTheReaderAlone(t *testing.T) {
	notes := visit{readings: badNight(t), script: `
		frame.width = 300;
		const summary = $("#methods summary"), evidence = $('[data-key="breaker watched"] dl');
		summary.click();
		summary.focus();
		await polls(2);
		note("kept", [page().activeElement === summary, $("#methods details").open]);

		page().getSelection().selectAllChildren(evidence);
		$("#methods").scrollIntoView();
		const selected = page().getSelection().toString(), before = text("#methods");
		const place = () => $("#methods").getBoundingClientRect().top, placed = place();
		await polls(2);
		note("moved", Math.abs(place() - placed) > 1);
		note("selecting", [page().getSelection().toString() === selected, text("#methods") !== before, text("#freshness")]);
		page().getSelection().removeAllRanges();
		await polls(1);
		note("after", [evidence.innerText !== selected, text("#freshness")]);`,
	}.run(t)
	expectText(t, notes["kept"], "true,true")
	expectText(t, notes["selecting"], "true,true,The text that you have selected is out of date")
	expectText(t, notes["moved"], "false")
	expectText(t, notes["after"], "true,", "!out of date")
}

func TestPageSaysWhatItDoesNotKnow(t *testing.T) {
	healthy := record(t, func(s *scene) { s.play(1, calling(s.client("dep"), takes(ms))) })
	restarted := record(t, func(s *scene) {
		time.Sleep(time.Minute)
		s.reg = newScene().reg
		s.client("dep")
		s.play(1)
	})
	notes := visit{readings: slices.Concat(healthy, [][]byte{nil}, restarted), script: `
		for (const name of ["healthy", "gone", "restarted"]) {
			note(name, text());
			await polls(1);
		}
		$("#dismiss-restart").click();
		note("dismissed", text());
		await polls(2);
		note("later", text());`,
	}.run(t)
	expectText(t, notes["healthy"], "No dependency is in trouble", "!out of date")
	expectText(t, notes["gone"], "This page is out of date", "status 502")
	expectText(t, notes["restarted"], "The process restarted at", "nothing is known", "!No dependency is in trouble", "!out of date")
	expectText(t, notes["dismissed"]+notes["later"], "nothing is known", "!The process restarted")
}

func TestTheBannerLeavesTheLastRowsInReach(t *testing.T) {
	notes := visit{readings: append(badNight(t)[:2], nil), script: `
		frame.width = 390;
		await polls(3);
		frame.contentWindow.scrollTo(0, 1e6);
		note("banner", text("#freshness"));
		note("clear", $("main").getBoundingClientRect().bottom <= $("#freshness").getBoundingClientRect().top);`,
	}.run(t)
	expectText(t, notes["banner"], "out of date")
	expectText(t, notes["clear"], "true")
}

// quietTrouble has what no counter of ended calls shows, and a timeout that is only observed.
func quietTrouble(t *testing.T) [][]byte {
	return record(t, func(s *scene) {
		stuck, watched, rare := s.client("stuck", "timeout off"), s.client("watched", "timeout 1s mode=observe"), s.client("rare", "timeout 1s mode=observe")
		calling(watched, takes(72*time.Second))(0)
		calling(rare, quick)(0)
		s.play(6, calling(stuck, quick), calling(watched, quick))
		s.play(6, calling(stuck, hangs), calling(watched, quick))
	})[9:]
}

func TestPageShowsStuckCallsAndObservedTimeouts(t *testing.T) {
	notes := visit{readings: quietTrouble(t), script: `await polls(3); note("top", text("#troubles")); note("rows", text("#methods"));`}.run(t)
	expectText(t, notes["top"], "stuck is not answering.", "600 calls out")
	expectText(t, notes["rows"], "600 out, the oldest for 5s", "observed timeout 1s", "It would have cut 1 of 1,", "the longest answer took 1m12s",
		"//resil:method Get timeout 2m30s mode=enforce", "That rests on the traffic of 1m24s", "too few samples: 1 of the 500")
}

func TestPageShowsHeldCallsHedgesAndQuotas(t *testing.T) {
	readings := record(t, func(s *scene) {
		held, hedged := s.client("held", "timeout 1s", "breaker wait=1m"), s.client("hedged", "timeout 1s", "hedge 30ms")
		paced, unpaced := s.client("paced", "timeout 1s", "limit adaptive wait=30s"), s.client("unpaced", "timeout 1s")
		oneSickHost := inTurn(append(slices.Repeat([]dependency{quick}, 30), hangs)...)
		s.play(8, calling(held, failsWith(syscall.ECONNREFUSED)), calling(paced, quota(40)), calling(unpaced, quota(40)),
			func(int) { _ = resilimpl.DoAsync(context.Background(), hedged, oneSickHost) })
	})
	notes := visit{readings: readings[7:], script: `
		for (const key of ["breaker held", "limit paced"]) note(key, text('[data-key="' + key + '"]'));
		for (const row of page().querySelectorAll(".method")) note(row.querySelector("h3").innerText, row.innerText.replace(/\s+/g, " "));`,
	}.run(t)
	expectText(t, notes["breaker held"], "holding now", "calls held")
	expectText(t, notes["limit paced"], "adaptive", "quota found", "!quota found none")
	expectText(t, notes["hedged.Get"], "hedges that won", "!hedges that won 0")
	expectText(t, notes["unpaced.Get"], `got the answer "too many"`, "//resil:limit adaptive wait=30s")
	expectText(t, notes["paced.Get"], "limit paced", "!//resil:limit adaptive")
}

func TestPageWritesDurationsAsTheDiagnosisDoes(t *testing.T) {
	wanted := []time.Duration{280 * time.Microsecond, 1950 * time.Microsecond, 20 * ms, 1950 * ms, 19700 * ms, 45 * time.Second, time.Minute, 72 * time.Second, 3725 * time.Second}
	readings := record(t, func(s *scene) {
		for i, d := range wanted {
			calling(s.client(fmt.Sprint("c", i), fmt.Sprint("timeout ", d)), takes(0))(0)
		}
		s.play(1)
	})
	notes := visit{readings: readings, script: `note("rows", text("#methods"));`}.run(t)
	for _, d := range wanted {
		expectText(t, notes["rows"], fmt.Sprint("timeout ", d, " "))
	}
}

func TestWideClientIsFolded(t *testing.T) {
	readings := record(t, func(s *scene) {
		last, err := resilimpl.Register(s.reg, "redis", func(m *resilimpl.Method, d *resilimpl.Declaration) {
			for i := range 650 {
				*m = d.Method(fmt.Sprint("M", i), policytest.Of("timeout 1s", fmt.Sprint("breaker b", i)))
			}
		})
		if err != nil {
			t.Error(err)
		}
		s.play(3, calling(*last, takes(ms)))
	})
	notes := visit{readings: readings, script: `await polls(2); note("text", text()); note("elements", $("main").querySelectorAll("*").length);`}.run(t)
	expectText(t, notes["text"], "redis.M649", "649 methods not called yet", "649 not in use", "!redis.M648")
	if elements, err := strconv.Atoi(notes["elements"]); err != nil || elements > 200 {
		t.Errorf("%s elements for one method in use", notes["elements"])
	}
}
