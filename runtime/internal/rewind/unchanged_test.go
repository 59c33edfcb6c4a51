package rewind_test

import (
	"bytes"
	"io"
	"math"
	"math/big"
	"sync"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/rewind"
)

type header struct{ Token *string }

type transfer struct {
	Amount float64
	Urgent bool
	Token  *string
	Header *header
	Items  []int
	Labels map[string]string
	Extra  any
	At     time.Time
	Client *client
	Total  *big.Int
	Cart   *cart
	Peers  map[int]*transfer
	remark
	hidden int
}

type remark struct{ Note string }

type cart struct {
	Mu    *sync.Mutex
	Items map[string]int
}

type client struct {
	mu    sync.Mutex
	calls int
}

func TestUnchanged(t *testing.T) {
	text := func(s string) *string { return &s }
	for name, c := range map[string]struct {
		attempt  func(*transfer)
		tokens   []string
		reusable bool
	}{
		"untouched, with a NaN and a ring": {func(*transfer) {}, nil, true},
		"a number":                         {func(v *transfer) { v.Amount = 1 }, nil, false},
		"a flag":                           {func(v *transfer) { v.Urgent = true }, nil, false},
		"an unexported field":              {func(v *transfer) { v.hidden++ }, nil, true},
		"an element":                       {func(v *transfer) { v.Items[0]++ }, nil, false},
		"a time":                           {func(v *transfer) { v.At = v.At.Add(1) }, nil, false},
		"a large number":                   {func(v *transfer) { v.Total.Neg(v.Total) }, nil, false},
		"a promoted field":                 {func(v *transfer) { v.Note = "changed" }, nil, false},
		"an entry beside a lock":           {func(v *transfer) { v.Cart.Items["a"]++ }, nil, true},
		"a token":                          {func(v *transfer) { v.Token = text("t") }, nil, false},
		"a token that is described":        {func(v *transfer) { v.Token = text("t") }, []string{"Token"}, true},
		"more than that token":             {func(v *transfer) { v.Token, v.Amount = text("t"), 1 }, []string{"Token"}, false},
		"a string behind two others":       {func(v *transfer) { *v.Header.Token = "t" }, nil, false},
		"a longer slice":                   {func(v *transfer) { v.Items = append(v.Items, 1) }, nil, false},
		"an entry":                         {func(v *transfer) { v.Labels["a"] = "changed" }, nil, false},
		"swapped entries":                  {func(v *transfer) { v.Labels["a"], v.Labels["b"] = "2", "1" }, nil, false},
		"what an interface points at":      {func(v *transfer) { *v.Extra.(*int) = 1 }, nil, false},
		"a client's own state":             {func(v *transfer) { v.Client.mu.Lock(); v.Client.calls++; v.Client.mu.Unlock() }, nil, true},
	} {
		v := &transfer{
			Amount: math.NaN(), Header: &header{text("")}, Items: make([]int, 1, 2), Labels: map[string]string{"a": "1", "b": "2"},
			Extra: new(int), At: time.Now(), Client: new(client), Total: big.NewInt(7), Cart: &cart{new(sync.Mutex), map[string]int{}},
		}
		v.Peers = make(map[int]*transfer)
		for i := range 20 {
			v.Peers[i] = &transfer{Peers: map[int]*transfer{0: v, 1: v.Peers[i-1]}}
		}
		watched := rewind.NewUnchanged(v, c.tokens)
		c.attempt(v)
		left := *v
		if got := watched.Reusable(); got != c.reusable {
			t.Errorf("%s: reusable = %v", name, got)
		}
		watched.Rewind()
		if !rewind.Same(v, &left) {
			t.Errorf("%s: what the attempt wrote was erased", name)
		}
	}
}

func TestWriterOfAnEarlierAttemptIsCutOff(t *testing.T) {
	var written bytes.Buffer
	var param io.Writer = &written
	watched := rewind.NewWriter(&param)
	earlier := param
	if !watched.Rewind() {
		t.Fatal("a writer that was not written to is used up")
	}
	if _, err := io.WriteString(earlier, "late"); err == nil {
		t.Error("the earlier attempt can still write")
	}
	if _, err := io.WriteString(param, "once"); err != nil || written.String() != "once" || watched.Reusable() {
		t.Errorf("wrote %q with the error %v, and is reusable: %v", &written, err, watched.Reusable())
	}
}
