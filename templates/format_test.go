package templates

import "testing"

func TestPreviousOutputStandsOnlyIfItSaysTheSame(t *testing.T) {
	const (
		source = "package p\n\n// F is f.\nfunc F () string {\nreturn \"a b\"\n}"
		want   = "package p\n\n// F is f.\nfunc F() string {\n\treturn \"a b\"\n}\n"
		spaced = "package p\n\n// F is f.\nfunc F()  string {\n\treturn \"a b\"\n}\n"
	)
	for previous, want := range map[string]string{
		"":          want,
		want:        want,
		spaced:      spaced,
		want + "\n": want,
		"package p\n\n// F is f.\nfunc F() string {\n\treturn \"a  b\"\n}\n":        want,
		"package p\n\n// F is  f.\nfunc F() string {\n\treturn \"a b\"\n}\n":        want,
		"package p\n\n// F is f.\n\nfunc F() string {\n\treturn \"a b\"\n}\n":       want,
		"package p\n\n// F is f.\nfunc F() string {\n    return \"a b\"\n}\n":       want,
		"package p \n\n// F is f.\nfunc F() string {\n\treturn \"a b\"\n}\n":        want,
		"package p\n\n// F is f.\nfunc F() string {\n\treturn\"a b\"\n}\n":          want,
		"package p\n\n// F is f. Or not.\nfunc F() string {\n\treturn \"a b\"\n}\n": want,
		"package p\n\n// F is f.\nfuncF() string {\n\treturn \"a b\"\n}\n":          want,
		"package p\n\n// F is f.\nfunc F() str ing {\n\treturn \"a b\"\n}\n":        want,
		"package p\n\n// F is f.\nfunc F() strings {\n\treturn \"a b\"\n}\n":        want,
		want + "\nfunc G() {}\n": want,
	} {
		if got, err := formatted([]byte(source), []byte(previous)); string(got) != want || err != nil {
			t.Errorf("after %q: got %q, %v", previous, got, err)
		}
	}
}
