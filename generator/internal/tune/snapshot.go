package tune

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
)

const (
	maxSnapshotSize = 64 << 20
	fetchTimeout    = 30 * time.Second
)

// ReadSnapshot reads a snapshot from a file, or from the URL of a status page.
func ReadSnapshot(ctx context.Context, source string) (resil.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var content io.ReadCloser
	address, err := url.Parse(source)
	if err == nil && (address.Scheme == "http" || address.Scheme == "https") {
		source = address.Redacted()
		content, err = fetch(ctx, address)
	} else {
		content, err = os.Open(source)
	}
	if err != nil {
		return resil.Snapshot{}, err
	}
	defer content.Close()
	// PowerShell's > writes UTF-16.
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(content, textunicode.BOMOverride(transform.Nop)), maxSnapshotSize+1))
	if err != nil {
		return resil.Snapshot{}, fmt.Errorf("cannot read %s: %w", source, err)
	}
	snapshot, err := decode(data)
	if err != nil {
		return resil.Snapshot{}, fmt.Errorf("%s is not a usable snapshot: %w", source, err)
	}
	return snapshot, nil
}

func fetch(ctx context.Context, address *url.URL) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("%s answered with status %d: give the address of resilstatus.Handler", address.Redacted(), response.StatusCode)
	}
	return response.Body, nil
}

func decode(data []byte) (s resil.Snapshot, _ error) {
	const fix = "give the status page's address, or save it with ?format=json"
	if len(data) > maxSnapshotSize {
		return s, fmt.Errorf("it is larger than %d MiB", maxSnapshotSize>>20)
	}
	// A value of the wrong type does not stop the decoding, so the version is known even then.
	switch err := json.Unmarshal(data, &s); {
	case s.Version != 0 && s.Version != resil.SnapshotVersion:
		return s, fmt.Errorf("it has version %d, and this resilgen reads version %d: use the resilgen that the program was built with", s.Version, resil.SnapshotVersion)
	case err != nil:
		return s, fmt.Errorf("%w: %s", err, fix)
	case s.Version == 0:
		return s, errors.New("it has no version: " + fix)
	}
	seen := make(map[string]bool)
	for _, m := range s.Methods {
		switch name := fullName(m); {
		case seen[name]:
			return s, fmt.Errorf("it lists %s twice", printable(name))
		case m.Attempts > 0 && m.Latency.P99 <= 0 || m.Latency.P99 > resil.InSeconds(directive.MaxDuration/2):
			return s, fmt.Errorf("the p99_seconds of %s is missing or out of range", printable(name))
		case m.Longest() > resil.InSeconds(directive.MaxDuration/4):
			return s, fmt.Errorf("the longest answer of %s is out of range", printable(name))
		}
		seen[fullName(m)] = true
	}
	return s, nil
}

func fullName(m resil.MethodSnapshot) string { return m.Client + "." + m.Method }

// printable keeps a name from a snapshot on its line, in a terminal or in a YAML comment.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
