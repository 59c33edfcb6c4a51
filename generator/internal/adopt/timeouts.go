package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// timeout is how a method's timeout differs from its interface's. The zero value does not.
//
// It is off only where a type, a description or the source shows that no limit
// would do. A name or a comment is a suspicion, which makes it observed.
type timeout struct {
	off, observed bool
	duration      string
	total, covers string
	why           string
}

// String returns the directive with its remark, or "".
func (t timeout) String() string {
	if t == (timeout{}) {
		return ""
	}
	if t.off {
		return "timeout off // " + t.why
	}
	words := []string{"timeout", t.duration}
	if t.total != "" {
		words = append(words, "total="+t.total)
	}
	if t.covers != "" {
		words = append(words, "covers="+t.covers)
	}
	if t.observed {
		words = append(words, "mode=observe")
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ") + " // " + t.why
}

// keepsLimit reports whether the method is held to its interface's duration.
func (t timeout) keepsLimit() bool { return !t.off && !t.observed && t.duration == "" }

// firstGuess is the timeout of an interface whose libraries ask for no longer one.
const firstGuess = 10 * time.Second

// settled ends the remark of a timeout that is observed.
const settled = "; resilgen tune settles it"

// whyCovers are the remarks for covers=.
var whyCovers = map[string]string{"open": "limits getting the result, not reading it", "all": "limits reading the result too"}

func (a *adoption) timeoutOf(m method) timeout {
	t := timeout{covers: m.shape.Covers(), why: whyCovers[m.shape.Covers()]}
	described, waitingResult := m.describedTimeout(), library.WhyResultWaits(m.shape.Values)
	switch {
	case !m.shape.HasContext():
		return timeout{off: true, why: "it has no context to carry a deadline"}
	case described != nil:
		t.off, t.observed, t.why = described.Off, described.Observes(), described.Remark
		t.covers, t.total = cmp.Or(described.Keys["covers"].Text, t.covers), described.Keys["total"].Text
		if described.Value != nil {
			t.duration = described.Value.Text
		}
	case waitingResult != "":
		return timeout{off: true, why: waitingResult}
	case m.takes(shape.Reader, shape.Writer) && !m.shape.HasResponse():
		return timeout{off: true, why: "it takes as long as the data's size needs"}
	default:
		if doubt := cmp.Or(a.whyItMayWait(m), a.whyItMayBeSlow(m)); doubt != "" {
			t.observed, t.why = true, doubt+settled
		}
	}
	if t.observed && t.covers != "" {
		t.covers = "open" // the reading of a result cannot be observed
	}
	return t
}

// describedTimeout returns the timeout that a library's description gives the method, or nil.
func (m method) describedTimeout() *scan.Annotation {
	for _, l := range library.WithBases(m.libraries) {
		for _, a := range l.Annotations {
			if a.Name == directive.Timeout && a.Reaches(m.fn.Name()) {
				return a
			}
		}
	}
	return nil
}

// settleTimeouts corrects the methods' timeouts by what is known only of them all. Listed is as for interfaceDirectives.
func (a *adoption) settleTimeouts(listed bool) {
	observed := a.profile == nil && a.whyObserved(listed) != ""
	for i, m := range a.methods {
		if observed && m.timeout.covers == "all" {
			a.methods[i].timeout.covers, a.methods[i].timeout.why = "open", whyCovers["open"]
		}
	}
	a.spareKeptContexts()
	for i, m := range a.methods {
		if !m.guarded || !m.timeout.keepsLimit() || m.takes(shape.Reader, shape.Writer, shape.Feed, shape.Locked) {
			continue
		}
		a.methods[i].claim = a.claimOf(m.fn)
		// A profile has its own limits.
		if a.methods[i].claim != (claim{}) && a.profile == nil {
			a.methods[i].timeout.total = directive.FormatDuration(firstGuess)
			a.methods[i].timeout.why = cmp.Or(m.timeout.why, "retries do not make the worst case longer")
		}
	}
}

// whyObserved returns the reason that the whole interface's timeout is only observed, or "".
// That is so if each of its libraries limits its calls itself, as it has been told to.
func (a *adoption) whyObserved(listed bool) (why string) {
	presets, shown := a.presets(listed)
	for _, l := range library.Distinct(slices.Concat(presets, shown)) {
		why = l.WhyOwnTimeout(a.object.Pkg().Path())
		if why == "" {
			return ""
		}
	}
	return why
}

// interfaceTimeout returns the directive for the longest timeout that one of the libraries needs.
func (a *adoption) interfaceTimeout(libraries []*library.Library, listed bool) string {
	longest, why := firstGuess, "a first guess"
	for _, l := range library.WithBases(libraries) {
		if l.Timeout > longest {
			longest, why = l.Timeout, l.WhyTimeout
		}
	}
	if own := a.whyObserved(listed); own != "" {
		return fmt.Sprintf("//resil:timeout %.0fs mode=observe // %s", longest.Seconds(), own)
	}
	return fmt.Sprintf("//resil:timeout %.0fs // %s: resilgen tune proposes one from real traffic", longest.Seconds(), why)
}
