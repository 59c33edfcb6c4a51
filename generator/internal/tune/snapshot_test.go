package tune_test

import (
	"encoding/binary"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/resilgen/resilgen/generator/internal/tune"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

// version1 was saved from the shop example. People keep such files, so it is never regenerated.
const version1 = "testdata/snapshot-v1.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readContent(t *testing.T, content []byte) (resil.Snapshot, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "snapshot.json")
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return tune.ReadSnapshot(t.Context(), path)
}

func TestVersion1KeepsItsMeaning(t *testing.T) {
	snapshot := must(tune.ReadSnapshot(t.Context(), version1))
	got := tune.Propose(snapshot, nil, tune.DefaultMinSamples).Text()
	if diff := cmp.Diff(string(must(os.ReadFile("testdata/snapshot-v1.txt"))), got); diff != "" {
		t.Errorf("report (-want +got):\n%s", diff)
	}

	var stored, read any
	if json.Unmarshal(must(os.ReadFile(version1)), &stored) != nil || json.Unmarshal(must(json.Marshal(snapshot)), &read) != nil {
		t.Fatal("not JSON")
	}
	newField := cmp.FilterPath(func(p cmp.Path) bool {
		_, ok := p.Last().(cmp.MapIndex)
		before, _ := p.Last().Values()
		return ok && !before.IsValid()
	}, cmp.Ignore())
	if diff := cmp.Diff(stored, read, newField); diff != "" {
		t.Errorf("fields were lost (-stored +read):\n%s", diff)
	}
}

func TestSnapshotSavedByPowerShell(t *testing.T) {
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + string(must(os.ReadFile(version1))))) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	if diff := cmp.Diff(must(tune.ReadSnapshot(t.Context(), version1)), must(readContent(t, wide))); diff != "" {
		t.Error(diff)
	}
}

func TestUnusableSnapshots(t *testing.T) {
	const method = `{"client": "a", "method": "B"}`
	for content, want := range map[string]string{
		``:                              "unexpected end of JSON input",
		`{}`:                            "it has no version",
		`{"version": 1} {"version": 1}`: "after top-level value",
		`{"methods": {}, "version": 2}`: "it has version 2, and this resilgen reads version 1",
		`{"version": 1, "methods": [` + method + `,` + method + `]}`:                     "it lists a.B twice",
		`{"version": 1, "methods": [{"attempts": -1}]}`:                                  "cannot unmarshal number -1",
		`{"version": 1, "methods": [{"attempts": 900}]}`:                                 "missing or out of range",
		`{"version": 1, "methods": [{"attempts": 9, "latency": {"p99_seconds": 1e99}}]}`: "missing or out of range",
	} {
		if _, err := readContent(t, []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestSnapshotFromAStatusPage(t *testing.T) {
	reg, mux := resil.NewRegistry(), http.NewServeMux()
	mux.Handle("/status", resilstatus.Handler(reg))
	server := httptest.NewServer(mux)
	defer server.Close()

	if s, err := tune.ReadSnapshot(t.Context(), server.URL+"/status"); err != nil || !s.Since.Equal(reg.Snapshot().Since) {
		t.Errorf("got %+v, %v", s, err)
	}
	_, err := tune.ReadSnapshot(t.Context(), strings.Replace(server.URL, "//", "//ops:secret@", 1)+"/other")
	if err == nil || !strings.Contains(err.Error(), "status 404") || strings.Contains(err.Error(), "secret") {
		t.Errorf("for the wrong path: %v", err)
	}
}
