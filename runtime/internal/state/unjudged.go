package state

import (
	"cmp"
	"errors"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
)

// keptTypes bounds the types of error that one method keeps apart.
const keptTypes = 8

// UnjudgedError is one type of error, which package resil explains.
type UnjudgedError struct {
	Type  string `json:"type"`
	Entry string `json:"entry"`
	Count uint64 `json:"count"`
}

// Unjudged counts the errors that nothing lists. It keeps no text of theirs, which may hold users' data.
type Unjudged struct {
	mu    sync.Mutex
	types []UnjudgedError
}

// Count counts err by its status, or else by the innermost type in its chain that an annotation could name.
func (u *Unjudged) Count(err error) {
	e := UnjudgedError{Entry: "ErrName", Count: 1}
	if status := errinfo.Status(err); status != 0 {
		e.Type, e.Entry, err = "status "+strconv.Itoa(status), strconv.Itoa(status), nil
	}
	for named := false; err != nil; err = errors.Unwrap(err) {
		t := reflect.TypeOf(err).String()
		if token.IsExported(t[strings.LastIndex(t, ".")+1:]) {
			e.Type, e.Entry, named = t, t, true
		} else if !named {
			e.Type = t
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	same := func(known UnjudgedError) bool { return known.Type == e.Type }
	if len(u.types) >= keptTypes && !slices.ContainsFunc(u.types, same) {
		e.Type, e.Entry = "other types", "ErrName"
	}
	if i := slices.IndexFunc(u.types, same); i >= 0 {
		u.types[i].Count++
	} else {
		u.types = append(u.types, e)
	}
}

// All returns the counts, the commonest first.
func (u *Unjudged) All() []UnjudgedError {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(u.types), func(a, b UnjudgedError) int { return cmp.Compare(b.Count, a.Count) })
}
