package resilredis

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
)

// Check returns an error if next is a go-redis client whose options would
// defeat the policies. Once says that go-redis must send no command twice: some
// method is not idempotent, or has retry or hedge.
//
// It goes by the names of fields, because the kinds of client and their options
// differ between versions, and some kinds do not show theirs.
func Check(client string, next any, once bool) error {
	var errs []error
	refuseIf := func(wrong bool, problem string) {
		if wrong {
			errs = append(errs, fmt.Errorf("resil: %s: go-redis would %s", client, problem))
		}
	}
	_, batches := next.(interface{ IsBlocking() bool })
	refuseIf(batches, "ignore the timeouts, because an AutoPipeliner runs commands under a context of its own: wrap the client that it came from")
	refuseIf(once && number(errinfo.Field(reflect.ValueOf(next), "core", "opts", "CommandRetries")) > 0, "add its own retries, of writes too: set CommandRetries: -1 in its options")
	for _, opts := range optionsOf(reflect.ValueOf(next)) {
		honours := errinfo.Field(opts, "ContextTimeoutEnabled") // version 8 always does
		refuseIf(honours.IsValid() && !honours.Bool(), "ignore the timeouts: set ContextTimeoutEnabled: true in its options")
		refuseIf(honours.IsValid() && !setsDeadlines(opts), "ignore the timeouts: set ReadTimeout and WriteTimeout to -1 in its options, not -2")
		refuseIf(once && number(errinfo.Field(opts, "MaxRetries")) > 0, "add its own retries, of writes too: set MaxRetries: -1 in its options")
		refuseIf(once && number(errinfo.Field(opts, "MaxRedirects")) > 0 && errinfo.Field(opts, "NewClient").Pointer() != reflect.ValueOf(NewClusterNode).Pointer(),
			"add its own retries, of writes too, because a cluster client spends its redirects on failures: "+
				"set NewClient: resilredis.NewClusterNode in its options, or MaxRedirects: -1, which stops it following MOVED and ASK")
	}
	return errors.Join(errs...)
}

// optionsOf returns the options of a client, or those of each member of a MultiDBClient.
func optionsOf(client reflect.Value) (all []reflect.Value) {
	if members := errinfo.Field(client, "core", "dbs"); members.Kind() == reflect.Map {
		for _, member := range members.Seq2() {
			all = append(all, errinfo.Field(member, "c", "opt"), errinfo.Field(member, "cc", "opt"))
		}
	} else if client.IsValid() {
		if get := client.MethodByName("Options"); get.IsValid() && get.Type().NumIn() == 0 {
			return get.Call(nil)
		}
	}
	return all
}

// setsDeadlines looks for a read or write timeout of -2, which tells go-redis never to set a
// deadline on a connection, not even the context's. A plain client then reports it as -1.
func setsDeadlines(opts reflect.Value) bool {
	least := min(number(errinfo.Field(opts, "ReadTimeout")), number(errinfo.Field(opts, "WriteTimeout")))
	return least > -1 || least == -1 && !errinfo.Field(opts, "Addr").IsValid()
}

func number(v reflect.Value) int64 {
	if !v.CanInt() {
		return 0
	}
	return v.Int()
}
