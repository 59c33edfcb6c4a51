package resilimpl_test

import (
	"context"
	"testing"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func BenchmarkSend(b *testing.B) {
	for _, mode := range []string{"observe", "enforce"} {
		b.Run(mode, func(b *testing.B) {
			_, m := policytest.Connection("timeout 10s mode="+mode, "breaker")
			b.ReportAllocs()
			for b.Loop() {
				_ = resilimpl.Send(context.Background(), m, resilimpl.Exchange{Server: "127.0.0.1:5432", Nests: true},
					func(context.Context, *resilimpl.Watch) error { return nil })
			}
		})
	}
}
