package conversion

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const source = `package p

type I interface{ M() }
type Wide interface{ I; N() }
type T int

func (T) M() {}
func open() (T, error)
func take(int, ...I)

type holder struct{ n int; i I }

var _ I = T(0)
var declared I = T(1)

func f(same I, wide Wide, c chan I) (I, error) {
	take(0, T(2), same, nil, wide)
	take(0, []I{T(3)}...)
	_ = []*holder{{0, T(4)}, {i: T(5)}}
	_ = map[string]I{"": T(6)}
	_ = append([]I(nil), T(7))
	same = T(8)
	c <- T(9)
	_ = I(T(10))
	_ = func() any { return T(11) }
	same, _ = open()
	return open()
}
`

func TestFind(t *testing.T) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{Types: make(map[ast.Expr]types.TypeAndValue), Defs: make(map[*ast.Ident]types.Object), Uses: make(map[*ast.Ident]types.Object)}
	if _, err := new(types.Config).Check("p", fset, []*ast.File{file}, info); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, site := range Find(info, file) {
		got = append(got, fmt.Sprintf("%s/%d", types.ExprString(site.Expr), site.Results))
	}
	want := []string{"T(1)/1", "T(2)/1", "wide/1", "T(3)/1", "T(4)/1", "T(5)/1", "T(6)/1", "T(7)/1", "T(8)/1", "T(9)/1", "T(10)/1", "open()/2", "open()/2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("sites (-want +got):\n%s", diff)
	}
}
