package edit

import (
	"strings"
	"testing"
)

func TestLinesFitTheirNeighbours(t *testing.T) {
	for name, c := range map[string]struct{ source, above, below string }{
		"indented":          {"{\n\tM()\n}", "{\n\t//x\n\n\tM()\n}", "{\n\tM()\n\t//x\n}"},
		"CRLF and BOM":      {"\uFEFF{\r\n  M()\r\n}", "\uFEFF{\r\n  //x\r\n\r\n  M()\r\n}", "\uFEFF{\r\n  M()\r\n  //x\r\n}"},
		"after prose":       {"// Doc.\nM()", "// Doc.\n//\n//x\n\nM()", "// Doc.\nM()\n//x"},
		"after a directive": {"// resil:skip\nM()\n", "// resil:skip\n//x\n\nM()\n", "// resil:skip\nM()\n//x\n"},
	} {
		content, at := []byte(c.source), strings.Index(c.source, "M")
		if got := string(Apply(content, []Edit{Above(content, at, "//x", "")})); got != c.above {
			t.Errorf("%s: above gave %q, want %q", name, got, c.above)
		}
		if got := string(Apply(content, []Edit{Below(content, at, "//x")})); got != c.below {
			t.Errorf("%s: below gave %q, want %q", name, got, c.below)
		}
	}
}

func TestEditsAtOnePlaceKeepTheirOrder(t *testing.T) {
	if got := string(Apply([]byte("abc"), []Edit{{2, 3, "C"}, {1, 1, "1"}, {1, 1, "2"}})); got != "a12bC" {
		t.Errorf("got %q", got)
	}
}
