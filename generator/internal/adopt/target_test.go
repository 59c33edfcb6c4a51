package adopt

import "testing"

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]Target{
		"Store":                 {".", "Store"},
		"./store.Store":         {"./store", "Store"},
		"*s3.Client":            {"s3", "Client"},
		`"gopkg.in/a.v2".Conn`:  {"gopkg.in/a.v2", "Conn"},
		"net/http.RoundTripper": {"net/http", "RoundTripper"},
		"./store":               {},
		"./....Store":           {},
		"a.b-c":                 {},
	} {
		if got, err := ParseTarget(text); (err != nil) != (want == Target{}) || err == nil && got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
