package drill

import (
	"go/token"
	"go/types"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/model"
)

func TestLeftUnset(t *testing.T) {
	const declarations = `
func (s *service) load() { if u, err := get(); err == nil { s.count = new(u.age) } }
func get() (*user, error)
type user struct { age int; home *place }
type place struct { name string }
type logger interface { Log(...any) }
type request struct { id int }
type service struct { log logger; count *int; last *user; notify func() }
var log logger`
	for line, want := range map[string]string{
		`s.log.Log(r.id, err.Error())`: "s.log",
		`log.Log(err)`:                 "log",
		`s.notify()`:                   "s.notify",

		`s.log.Log(u.age)`:                    "",
		`s.log.Log(u)`:                        "", // it may panic inside the library
		`_ = s.last.age`:                      "",
		`_ = copied.home.name`:                "",
		`_ = *s.count`:                        "", // only a success sets it
		`var own *request; s.log.Log(own.id)`: "",
		`_ = r.id`:                            "",
		`_ = err.Error()`:                     "",
	} {
		s := sourceOf(t, "package p\nfunc (s *service) f(r *request, u *user, copied user, err error) { "+line+" }"+declarations)
		get := &model.Method{Func: s.files["p.go"].pkg.Types.Scope().Lookup("get").(*types.Func)}
		if got := s.leftUnset(token.Position{Filename: "p.go", Line: 2}, get, [][]string{{"p.go:3", "p_test.go:1"}}); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
