package live_test

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/live"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
)

func TestEditsStartFromWhatIsDeclared(t *testing.T) {
	r := state.New().State()
	r.Log = slog.New(slog.DiscardHandler)
	register := func(name string) *state.Method {
		r.Lock()
		defer r.Unlock()
		m := new(state.Method)
		if err := r.Register(name, nil, func(d *state.Declaration) {
			d.Add(m, "Get", policy.Policy{Timeout: policy.Timeout{Attempt: time.Second}})
		}); err != nil {
			t.Fatal(err)
		}
		return m
	}
	double := func(fails error) live.Edit {
		return func(settings live.Settings) ([]state.Override, error) {
			for _, client := range settings {
				client.Methods["Get"].Timeout.Attempt *= 2
			}
			return nil, fails
		}
	}
	early, refused := register("early"), errors.New("refused")
	for _, fails := range []error{nil, nil, refused} {
		if err := live.Configure(r, double(fails), double(nil)); !errors.Is(err, fails) {
			t.Errorf("the error is %v, want %v", err, fails)
		}
	}
	for _, m := range []*state.Method{early, register("late")} {
		if now, declared := m.Plan().Timeout.Attempt, live.Declared(r, m.Client.Name).Methods["Get"].Timeout.Attempt; now != 2*time.Second || declared != time.Second {
			t.Errorf("%s has the timeout %v, and declares %v", m.Client.Name, now, declared)
		}
	}
}
