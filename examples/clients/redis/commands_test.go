package redisclient

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
)

func TestEveryCommandIsGuardedOrListed(t *testing.T) {
	f := connect(t, miniredis.RunT(t).Addr())
	clienttest.AllGuardedBut[redis.Cmdable](t, f.reg, "cache_resil.go", "Pipeline", "Quit", "Shutdown", "TxPipeline")
}

// A refused call returns a command that go-redis has not made. This asks each of
// them for everything that it offers without arguments.
func TestEveryRefusedCommandIsSafeToUse(t *testing.T) {
	f := connect(t, miniredis.RunT(t).Addr())
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	kinds := make(map[reflect.Type]bool)
	for _, guarded := range f.reg.Snapshot().Methods {
		command, ok := callWithZeros(ended, reflect.ValueOf(f.cache).MethodByName(guarded.Method))[0].Interface().(redis.Cmder)
		if !ok {
			continue // a pipeline, which returns its error
		}
		if !errors.Is(command.Err(), context.Canceled) {
			t.Errorf("%s returned a command with the error %v", guarded.Method, command.Err())
		}
		if kind := reflect.TypeOf(command); !kinds[kind] {
			kinds[kind] = true
			useEveryWay(t, command)
		}
	}
	t.Logf("%d kinds of command", len(kinds))

	iterator := f.cache.Scan(ended, 0, "", 0).Iterator()
	if keys := slices.Collect(iterator.Vals(t.Context())); keys != nil || !errors.Is(iterator.Err(), context.Canceled) {
		t.Errorf("a refused scan's iterator gives %q and %v", keys, iterator.Err())
	}
}

func callWithZeros(ctx context.Context, method reflect.Value) []reflect.Value {
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for i := 1; i < method.Type().NumIn(); i++ {
		args = append(args, reflect.Zero(method.Type().In(i)))
	}
	if method.Type().IsVariadic() {
		return method.CallSlice(args)
	}
	return method.Call(args)
}

func useEveryWay(t *testing.T, command redis.Cmder) {
	for method, call := range reflect.ValueOf(command).Methods() {
		// JSONCmd.Expanded never looks at the command's error, whoever has set it.
		if call.Type().NumIn() > 0 || method.Name == "Expanded" {
			continue
		}
		func() {
			defer func() {
				if panicked := recover(); panicked != nil {
					t.Errorf("%T.%s panics: %v", command, method.Name, panicked)
				}
			}()
			for _, result := range call.Call(nil) {
				if err, _ := result.Interface().(error); result.Type() == reflect.TypeFor[error]() && !errors.Is(err, context.Canceled) {
					t.Errorf("%T.%s returns the error %v", command, method.Name, err)
				}
			}
		}()
	}
}
