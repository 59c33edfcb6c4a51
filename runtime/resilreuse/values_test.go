package resilreuse

import (
	"math/big"
	"net/netip"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"
)

func keyOf(add func(*Key)) string {
	k := new(Key)
	add(k)
	return k.text()
}

func TestUnequalValuesNeverShareAKey(t *testing.T) {
	east, west, at := time.FixedZone("local", 3600), time.FixedZone("local", -3600), time.Unix(0, 0)
	v4 := netip.MustParseAddr("192.0.2.1")
	for name, keys := range map[string]func(k *Key, first bool){
		"zones of one name":   func(k *Key, first bool) { k.Location(pick(first, east, west)) },
		"times in them":       func(k *Key, first bool) { k.Time(at.In(pick(first, east, west))) },
		"a zone called UTC":   func(k *Key, first bool) { k.Location(pick(first, time.UTC, time.FixedZone("UTC", 1))) },
		"invalid ports":       func(k *Key, first bool) { k.Opaque(netip.AddrPortFrom(netip.Addr{}, pick[uint16](first, 1, 2))) },
		"invalid prefixes":    func(k *Key, first bool) { k.Opaque(netip.PrefixFrom(pick(first, v4, v4.Next()), 99)) },
		"zones of an address": func(k *Key, first bool) { k.Opaque(netip.IPv6Loopback().WithZone(pick(first, "a", "b"))) },
		"an empty password":   func(k *Key, first bool) { k.Opaque(*pick(first, url.User("a"), url.UserPassword("a", ""))) },
		"signs":               func(k *Key, first bool) { k.Opaque(*big.NewInt(pick[int64](first, 1, -1))) },
		"tenants":             func(k *Key, first bool) { k.Header(map[string][]string{"x-tenant": {pick(first, "a", "b")}}) },
	} {
		one, again, other := keyOf(func(k *Key) { keys(k, true) }), keyOf(func(k *Key) { keys(k, true) }), keyOf(func(k *Key) { keys(k, false) })
		if one != again || one == other {
			t.Errorf("%s: the keys are %q, %q and %q", name, one, again, other)
		}
	}
	traced := func(k *Key) { k.Header(map[string][]string{"Traceparent": {"1"}, "x-b3-spanid": {"2"}}) }
	if keyOf(traced) != keyOf(func(k *Key) { k.Header(nil) }) {
		t.Error("tracing headers are part of a key")
	}
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

type node struct {
	Left, Right *node
	Items       []node
	ByName      map[string]*node
	Name        string
}

// copyNode is what the generator writes for a node.
func copyNode(c *Copier, v *node) {
	for _, child := range []**node{&v.Left, &v.Right} {
		if Pointer(c, child) {
			copyNode(c, *child)
		}
	}
	if Slice(c, &v.Items) {
		for i := range v.Items {
			copyNode(c, &v.Items[i])
		}
	}
	for key, value := range MapEntries(c, &v.ByName) {
		String(c, key)
		if Pointer(c, value) {
			copyNode(c, *value)
		}
	}
	String(c, &v.Name)
}

func TestCopiesKeepSharingAndCycles(t *testing.T) {
	const depth = 60 // so there are 4⁶⁰ ways to the last node
	long, bottom := strings.Repeat("x", 1<<20), new(node)
	original := bottom
	for range depth {
		original = &node{Left: original, Right: original, Items: []node{{Left: original}}, ByName: map[string]*node{"next": original}, Name: long}
	}
	bottom.Items = make([]node, 1)
	bottom.Items[0].Items, bottom.ByName = bottom.Items, original.ByName

	c, copied := &Copier{room: 2 << 20}, *original
	copyNode(c, &copied)
	if c.bytes > c.room || copied.Left == original.Left || copied.Left != copied.Right || copied.Left != copied.ByName["next"] {
		t.Fatalf("the copy takes %d bytes, or does not share what the original does", c.bytes)
	}
	last := &copied
	for last.Left != nil {
		last = last.Left
	}
	last.ByName["added"] = nil
	if &last.Items[0] != &last.Items[0].Items[0] || len(copied.ByName) != 2 || len(original.ByName) != 1 {
		t.Error("a cycle through a slice or a map is lost")
	}
}

func TestMemoryBoundsTheHeap(t *testing.T) {
	const memory = 4 << 20
	page := func(n int) string { return strings.Repeat(string(rune('a'+n%26)), 4<<10) }
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	for name, value := range map[string]func(n int) node{
		"nothing":        func(int) node { return node{} },
		"a substring":    func(n int) node { return node{Name: page(n)[:3]} },
		"spare capacity": func(int) node { return node{Items: make([]node, 1, 100)} },
		"keys of a map":  func(n int) node { return node{ByName: map[string]*node{page(n)[:3]: nil}} },
		"small elements": func(int) node { return node{Items: []node{{Name: "a", Left: new(node)}, {Name: "b"}}} },
	} {
		wrapper, method, before := new(Client).NewWrapper(), new(Method), heap()
		for n := range 15000 {
			key := wrapper.Key(method)
			key.Int(int64(n))
			key.String(page(n)[:100])
			key.About(SubjectOf("id", n+1))
			q, c, kept := method.answers.ask(key), &Copier{room: memory}, value(n)
			copyNode(c, &kept)
			c.Count(sizeOf[node]())
			method.answers.replace(q, answer{value: &kept, size: c.bytes}, memory)
			method.answers.done(q)
		}
		if held := heap() - before; held > 3*memory/2 || held < memory/2 {
			t.Errorf("%s: the answers hold %d KiB under a limit of %d KiB", name, held>>10, memory>>10)
		}
		runtime.KeepAlive(method)
	}
}
