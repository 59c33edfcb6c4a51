package drill

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// This file is the healthy run of a package's tests, which shows the sites that each of them reaches.

// testsBySite returns the tests that reach each selected site, the best first.
func (b *binary) testsBySite(d *drill) map[site][]string {
	reaching := make(map[site][]string)
	for name, test := range b.tests {
		top, _, isSubtest := strings.Cut(name, "/")
		for at := range test.sites {
			// A subtest stands in for a test that fails, or is long. But a method that is applied twice may show only in a later one.
			if d.selects(at) && (!isSubtest || b.tests[top] == nil || d.methods[at.method] == nil && b.tests[top].took > spare) {
				reaching[at] = append(reaching[at], name)
			}
		}
	}
	// A test in which the call succeeds shows more, and of those the quickest cost least.
	const noise = 50 * time.Millisecond
	rank := map[bool]int{false: 1}
	for at, names := range reaching {
		slices.SortFunc(names, func(x, y string) int {
			return cmp.Or(rank[b.tests[x].sites[at].succeeded]-rank[b.tests[y].sites[at].succeeded], cmp.Compare(b.tests[x].took/noise, b.tests[y].took/noise), cmp.Compare(x, y))
		})
	}
	return reaching
}

// survey finds the tests that pass without a fault.
func (d *drill) survey(ctx context.Context, b *binary) error {
	b.tests = make(map[string]*testOutcome)
	var seen []string
	timeout := 2 * endlessTest
	if d.options.Run != "" {
		timeout = 10 * time.Minute // that of go test
	}
	for {
		skip := strings.TrimSuffix("^("+strings.Join(seen, "|")+")$|"+d.options.Skip, "|")
		o, err := b.run(ctx, probe.Plan{}, timeout, "-test.run="+d.options.Run, "-test.skip="+skip)
		if err != nil {
			return err
		}
		before, crashed := len(seen), !o.ended
		b.overhead = o.took
		for name, test := range o.tests {
			if test.verdict == "pass" {
				b.tests[name] = test
			}
			if strings.Contains(name, "/") {
				continue
			}
			b.overhead, crashed = max(0, b.overhead-test.took), crashed || test.verdict == ""
			switch {
			case test.verdict == "fail", test.verdict == "" && test == o.last && o.took < timeout:
				d.dropTest(b, name, test)
			case test.verdict == "" && test.took > timeout/2:
				d.report.spare(b.Path + "." + name)
			case test.verdict == "":
				continue // it was waiting for its turn, or the others have used its time
			}
			seen = append(seen, regexp.QuoteMeta(name))
		}
		if !o.passed && len(o.tests) == 0 && before == 0 {
			d.report.drop(b.Path+".TestMain", "it fails with no fault", o.output)
		}
		// A crash takes the later tests with it, so those get a run of their own.
		if o.passed || !crashed || len(seen) == before {
			return nil
		}
	}
}

func (d *drill) dropTest(b *binary, name string, test *testOutcome) {
	d.report.drop(b.Path+"."+name, "it fails with no fault", string(test.output))
	for at := range test.sites {
		if d.selects(at) {
			d.report.markReached(d.subjectAt(at), "the tests that reach it fail with no fault")
		}
	}
}
