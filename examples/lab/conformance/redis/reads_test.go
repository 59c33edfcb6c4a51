package redisclient

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
)

func TestReadsAreWhatRedisFlagsReadOnly(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: servers.Redis(t).Addr})
	defer client.Close()
	commands := suite.Must(client.Command(t.Context()).Result())

	var flagged []string
	for method := range reflect.TypeFor[redis.Cmdable]().Methods() {
		// A blocking read would wait anew in each attempt.
		if info := commands[commandOf(t.Context(), client, method.Name)]; info != nil && info.ReadOnly && !slices.Contains(info.Flags, "blocking") {
			flagged = append(flagged, method.Name)
		}
	}
	var described []string
	for line := range strings.Lines(string(suite.Must(os.ReadFile("../../../../generator/internal/library/descriptions/redis.resil")))) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == "reads" {
			described = append(described, strings.Split(words[1], ",")...)
		}
	}
	if diff := cmp.Diff(flagged, described); diff != "" {
		t.Errorf("-flagged +described:\n%s", diff)
	}
}

// commandOf returns the name of the command that a method queues, or "" if it needs more than empty arguments.
func commandOf(ctx context.Context, client *redis.Client, name string) string {
	defer func() { _ = recover() }()
	method := reflect.ValueOf(client.Pipeline()).MethodByName(name)
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for i := 1; i < method.Type().NumIn(); i++ {
		switch param := method.Type().In(i); {
		case method.Type().IsVariadic() && i == method.Type().NumIn()-1:
		case param.Kind() == reflect.Pointer:
			args = append(args, reflect.New(param.Elem()))
		default:
			args = append(args, reflect.Zero(param))
		}
	}
	return method.Call(args)[0].Interface().(redis.Cmder).Name()
}
