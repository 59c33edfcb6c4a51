package resilsql

import (
	"context"
	"reflect"
	"slices"

	"github.com/resilgen/resilgen/runtime/internal/readable"
)

// transactions are the shapes of database/sql's and pgx's.
var transactions = []reflect.Type{
	reflect.TypeFor[interface {
		Commit() error
		Rollback() error
	}](),
	reflect.TypeFor[interface {
		Commit(context.Context) error
		Rollback(context.Context) error
	}](),
}

// clientDepth reaches the connection in sqlc's Queries in a repository.
const clientDepth = 2

// InTransaction reports whether client is a transaction or stands on one, as sqlc's Queries do after WithTx. A
// statement that fails there may have ended the transaction, so its wrapper makes no second attempt.
// Only constructors call it, before the client is in use.
func InTransaction(client any) bool { return inTransaction(reflect.ValueOf(client), clientDepth) }

func inTransaction(v reflect.Value, depth int) bool {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return false
	}
	if slices.ContainsFunc(transactions, v.Type().Implements) {
		return true
	}
	v = reflect.Indirect(v)
	// What has a lock, such as a pool, is in use already.
	if v.Kind() != reflect.Struct || depth == 0 || readable.StructOf(v.Type()).Locked {
		return false
	}
	for i := range v.NumField() {
		if inTransaction(v.Field(i), depth-1) {
			return true
		}
	}
	return false
}
