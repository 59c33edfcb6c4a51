package probe

import (
	"fmt"
	"hash/fnv"
	"reflect"
)

// maxDepth keeps a digest to a request's own data, and out of cycles.
const maxDepth = 6

func digest(args []any) uint64 {
	if args == nil {
		return 0
	}
	return digestOf(reflect.ValueOf(args), -2) // the list and its interfaces are not levels of the data
}

func digestOf(v reflect.Value, depth int) uint64 {
	hash := fnv.New64a()
	switch kind := v.Kind(); {
	case !v.IsValid() || depth > maxDepth:
	case kind == reflect.Pointer || kind == reflect.Interface:
		return digestOf(v.Elem(), depth+1)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			// What an unexported field points at is a cache or a connection, which other goroutines may be changing.
			if field := v.Field(i); v.Type().Field(i).IsExported() || field.Kind() != reflect.Pointer && field.Kind() != reflect.Interface && field.Kind() != reflect.Map {
				fmt.Fprintln(hash, digestOf(field, depth+1))
			}
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		hash.Write(v.Bytes())
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			fmt.Fprintln(hash, digestOf(v.Index(i), depth+1))
		}
	case kind == reflect.Map:
		var sum uint64 // whatever their order
		for entry := v.MapRange(); entry.Next(); {
			sum += digestOf(entry.Key(), depth+1) * (digestOf(entry.Value(), depth+1) | 1)
		}
		return sum
	default:
		fmt.Fprint(hash, v)
	}
	return hash.Sum64()
}

// keyOf is the same for a number, its text and its bytes, as they are the same to a server.
func keyOf(value any) uint64 {
	hash := fnv.New64a()
	if bytes, ok := value.([]byte); ok {
		hash.Write(bytes)
	} else {
		fmt.Fprint(hash, value)
	}
	return hash.Sum64()
}

// maxKeys keeps the event of a bulk statement short.
const maxKeys = 32

// keysOf returns the digests of those values that could name a record: strings, bytes and integers.
func keysOf(values []any) (keys []uint64) {
	for _, value := range values[:min(len(values), maxKeys)] {
		switch v := reflect.ValueOf(value); {
		case v.CanInt():
			keys = append(keys, keyOf(v.Int()))
		case v.CanUint():
			keys = append(keys, keyOf(v.Uint()))
		case v.Kind() == reflect.String && v.Len() > 0:
			keys = append(keys, keyOf(v.String()))
		case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
			keys = append(keys, keyOf(v.Bytes()))
		}
	}
	return keys
}
