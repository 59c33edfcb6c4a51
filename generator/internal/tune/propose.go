// Package tune proposes timeouts and pool sizes from a snapshot, and writes
// them as a report, as live settings or into the annotations.
//
// [Propose] takes a snapshot and the resolved clients, and gives a [Plan]. Each proposal shows its
// arithmetic, or says why the data is not enough for one. [Plan.Changes] writes nothing, and gives
// edits only if the edited source generates and resolves to the proposed numbers.
package tune

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// DefaultMinSamples is the fewest attempts that leave five above the P99.
const DefaultMinSamples = resil.EnoughAttempts

const (
	headroomPercent = 130
	timeoutStep     = 50 * time.Millisecond
	queuePercent    = 20
)

// Plan is what a snapshot says about each called method and each pool.
type Plan struct {
	Measured  time.Duration
	Timeouts  []Proposal[resilimpl.Timeout]
	Pools     []Proposal[resilimpl.Pool]
	Unjudged  []resil.MethodSnapshot // those with errors that nothing lists
	Uncalled  int                    // methods, which have no proposal
	Overrides []resil.Override
}

// Proposal is the numbers that a method's timeout or a pool should have.
type Proposal[T comparable] struct {
	Name string
	// Unknown says why nothing is proposed. If it is set, nothing below is.
	Unknown string

	Current, Proposed T
	// Steps are the arithmetic, a line each.
	Steps []string
	// Users are the annotated methods that it applies to. Without any, Current is
	// the snapshot's, and the proposal is only for the report.
	Users []*model.Method
	// Unwritable says why the annotations cannot take it, although live settings can.
	Unwritable string
}

func (p *Proposal[T]) step(format string, args ...any) {
	p.Steps = append(p.Steps, fmt.Sprintf(format, args...))
}

// changes reports whether the proposal differs from annotations that are at hand.
func (p *Proposal[T]) changes() bool { return len(p.Users) > 0 && p.Proposed != p.Current }

type planner struct {
	annotated  map[string][]*model.Method // by full name
	minSamples uint64
	measured   time.Duration
}

// Propose works out the plan. Clients are those whose annotations are at hand.
func Propose(snapshot resil.Snapshot, clients []*model.Client, minSamples uint64) *Plan {
	p := planner{annotated: make(map[string][]*model.Method), minSamples: max(1, minSamples), measured: snapshot.Time.Sub(snapshot.Since)}
	for _, client := range clients {
		for _, m := range client.Methods {
			if m.Guarded() {
				p.annotated[m.FullName()] = append(p.annotated[m.FullName()], m)
			}
		}
	}
	plan := &Plan{Measured: p.measured, Overrides: snapshot.Overrides}
	for _, m := range snapshot.Methods {
		if len(m.UnjudgedErrors) > 0 {
			plan.Unjudged = append(plan.Unjudged, m)
		}
		if called(m) {
			plan.Timeouts = append(plan.Timeouts, p.timeout(m))
		} else {
			plan.Uncalled++
		}
	}
	for _, pool := range snapshot.Pools {
		users := slices.DeleteFunc(slices.Clone(snapshot.Methods), func(m resil.MethodSnapshot) bool { return m.Pool != pool.Name })
		plan.Pools = append(plan.Pools, p.pool(pool, users))
	}
	return plan
}

func called(m resil.MethodSnapshot) bool { return m.Attempts > 0 || m.PeakCallsPerSecond > 0 }

// source returns the annotated method that m measures, or else nil and the reason.
func (p planner) source(m resil.MethodSnapshot) (_ *model.Method, missing string) {
	switch found := p.annotated[fullName(m)]; len(found) {
	case 0:
		return nil, printable(m.Client) + " has no " + printable(m.Method) + " in these packages"
	case 1:
		return found[0], ""
	default:
		return nil, "several interfaces in these packages are named " + m.Client
	}
}

// p99 returns the method's P99 latency, or else why the snapshot does not show it.
func (p planner) p99(m resil.MethodSnapshot) (_ time.Duration, unknown string) {
	source, _ := p.source(m)
	failed := m.Outcomes[resil.OutcomeFailed.String()] + m.Outcomes[resil.OutcomeFallback.String()] + m.Outcomes[resil.OutcomeStale.String()]
	switch {
	case m.Attempts < p.minSamples:
		return 0, fmt.Sprintf("too few samples: %d of the %d attempts needed", m.Attempts, p.minSamples)
	case m.Timeouts > m.Attempts/100:
		return 0, fmt.Sprintf("%d of %d attempts timed out, more than 1%%, so the true P99 is unknown", m.Timeouts, m.Attempts)
	case failed > m.Calls/2:
		return 0, fmt.Sprintf("%d of %d calls failed, so the P99 of an answer is unknown", failed, m.Calls)
	case source != nil && source.Policy.Lasting && source.Policy.Timeout.Covers == resilimpl.CoversAll:
		return 0, "it has covers=all, and the time spent consuming a result is not measured"
	}
	return significant(m.Latency.P99.Duration()), ""
}

// significant rounds to four digits, so that the arithmetic uses the figure that it shows.
func significant(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 10_000 {
		unit *= 10
	}
	return d.Round(unit)
}

func (p planner) timeout(m resil.MethodSnapshot) Proposal[resilimpl.Timeout] {
	t := Proposal[resilimpl.Timeout]{Name: printable(fullName(m)), Current: resilimpl.Timeout{Attempt: m.Timeout.Duration()}}
	source, missing := p.source(m)
	if source != nil {
		t.Current, t.Users = source.Policy.Timeout, []*model.Method{source}
	}
	if source == nil && m.TimeoutObserved {
		t.Current.Mode = resilimpl.TimeoutObserve
	}
	t.Proposed = t.Current
	var unknown string
	switch {
	case t.Current.Attempt == 0:
		unknown = "its timeout is off"
	case t.Current.Mode == resilimpl.TimeoutObserve, m.TimeoutObserved:
		unknown = p.aboveLongest(&t, m)
	case source != nil && source.Client.Connection != nil: // one method has requests of every kind, and nothing retries them
		unknown = p.aboveLongest(&t, m)
	case source != nil && slices.Contains(source.Policy.Own, "timeout.mode"): // it was once observed, and must go on cutting no healthy call
		unknown = p.aboveLongest(&t, m)
	default:
		unknown = p.aboveP99(&t, m)
	}
	if unknown != "" {
		return Proposal[resilimpl.Timeout]{Name: t.Name, Unknown: unknown}
	}

	span := directive.FormatDuration
	if source == nil {
		t.step("for this report only: %s", missing)
		return t
	}
	breaker := source.Policy.Breaker
	if t.Current.Mode != t.Proposed.Mode && breaker != nil && breaker.Mode == resil.ModeObserve {
		t.step("its breaker still has mode=observe; remove that if it was only there until the timeout was known")
	}
	if hedge := source.Policy.Hedge; hedge != nil && t.Proposed.Attempt <= hedge.Delay {
		t.Proposed.Attempt = roundUp(hedge.Delay + 1)
		t.step("raised to %s, or hedge %s would never start", span(t.Proposed.Attempt), span(hedge.Delay))
	}
	if total := t.Current.Total; total > 0 && total < t.Proposed.Attempt {
		t.Proposed.Total += t.Proposed.Attempt - t.Current.Attempt
		t.step("total=%s is below that, and grows by as much as the timeout, to %s", span(total), span(t.Proposed.Total))
	}
	return t
}

// aboveP99 proposes a timeout that cuts the slowest attempts if another can follow them, or says why it cannot.
func (p planner) aboveP99(t *Proposal[resilimpl.Timeout], m resil.MethodSnapshot) (unknown string) {
	p99, unknown := p.p99(m)
	if unknown != "" {
		return unknown
	}
	span := directive.FormatDuration
	t.Proposed.Attempt = roundUp(max(1, withHeadroom(p99)))
	t.step("P99 %s × 1.3 = %s, rounded up to %s (%d attempts)", span(p99), span(withHeadroom(p99)), span(t.Proposed.Attempt), m.Attempts)
	// The slowest attempt may be one that timed out, so it is no ground for a longer timeout than there is.
	slowest := significant(m.Longest().Duration())
	sparing := min(roundUp(withHeadroom(slowest)), t.Current.Attempt)
	if sparing > t.Proposed.Attempt && slices.ContainsFunc(t.Users, triesOnce) {
		t.Proposed.Attempt = sparing
		t.step("raised to %s, since the slowest attempt took up to %s, and nothing would retry one that is cut", span(sparing), span(slowest))
	}
	canceled := m.Outcomes[resil.OutcomeCanceled.String()]
	if canceled > m.Calls/100 {
		t.step("callers gave up on %d of %d calls, so the true P99 may be higher", canceled, m.Calls)
	}
	return ""
}

// aboveLongest proposes to enforce a timeout that would have cut no answer, or says why it cannot.
func (p planner) aboveLongest(t *Proposal[resilimpl.Timeout], m resil.MethodSnapshot) (unknown string) {
	timeout, unknown := m.SafeTimeout(p.minSamples)
	if unknown != "" {
		return unknown
	}
	span := directive.FormatDuration
	t.Proposed.Attempt, t.Proposed.Mode = timeout, resilimpl.TimeoutEnforce
	t.step("the longest answer took %s; twice that, rounded up, is %s", span(significant(m.Longest().Duration())), span(timeout))
	t.step("that rests on %d attempts in %s, at up to %d/s", m.Timed(), span(p.measured.Round(time.Second)), m.PeakCallsPerSecond)
	if p.measured < 24*time.Hour {
		t.step("that is less than a day, so a nightly job may not be among them")
	}
	if m.WouldCut > 0 {
		t.step("%s would have cut %d of them; if those met an outage, measure a fresh process", span(m.Timeout.Duration()), m.WouldCut)
	}
	return ""
}

func triesOnce(m *model.Method) bool { return m.Policy.MaxAttempts() == 1 }

func withHeadroom(d time.Duration) time.Duration {
	return d/100*headroomPercent + d%100*headroomPercent/100
}

func roundUp(d time.Duration) time.Duration { return (d + timeoutStep - 1).Truncate(timeoutStep) }

func (p planner) pool(pool resil.PoolSnapshot, users []resil.MethodSnapshot) Proposal[resilimpl.Pool] {
	s := Proposal[resilimpl.Pool]{Name: printable(pool.Name), Current: resilimpl.Pool{Size: pool.Size, Queue: pool.Queue}}
	// In call-nanoseconds a second. These are whole numbers, so 120 × 1.3 is 156 and no more.
	var busy float64
	var terms []string
	for _, m := range users {
		if source, missing := p.source(m); source == nil {
			s.Unwritable = missing
		} else if source.UnitName(directive.Pool) == pool.Name {
			s.Current, s.Users = *source.Policy.Pool, append(s.Users, source)
		}
		if !called(m) {
			continue
		}
		p99, unknown := p.p99(m)
		if unknown != "" {
			return Proposal[resilimpl.Pool]{Name: s.Name, Unknown: printable(fullName(m)) + ": " + unknown}
		}
		term := float64(m.PeakCallsPerSecond) * float64(p99)
		busy, terms = busy+term, append(terms, decimal(term/1e9))
		s.step("%s: peak %d/s × P99 %s = %s", printable(fullName(m)), m.PeakCallsPerSecond, directive.FormatDuration(p99), decimal(term/1e9))
	}
	if len(terms) == 0 {
		return Proposal[resilimpl.Pool]{Name: s.Name, Unknown: "none of its methods was called"}
	}

	padded, sum := busy*headroomPercent/1e11, terms[0]
	if len(terms) > 1 {
		sum = "(" + strings.Join(terms, " + ") + ")"
	}
	s.Proposed = s.Current
	s.Proposed.Size = int(min(max(1, math.Ceil(padded)), directive.MaxCount))
	result := decimal(padded)
	if float64(s.Proposed.Size) != padded {
		result += ", rounded up to " + strconv.Itoa(s.Proposed.Size)
	}
	s.step("size: %s × 1.3 = %s", sum, result)
	// The product assumes even arrivals. A smaller pool would refuse calls that this one served.
	if peak := min(pool.PeakInFlight, directive.MaxCount); peak > s.Proposed.Size {
		s.Proposed.Size = peak
		s.step("size: raised to %d, since that many calls were once in flight together", peak)
	}
	longest := s.Proposed.Size / (100 / queuePercent)
	s.Proposed.Queue = min(s.Current.Queue, longest)
	s.step("queue: at most %d%% of %d, which is %d", queuePercent, s.Proposed.Size, longest)
	if s.Current.Each > s.Proposed.Size+s.Proposed.Queue {
		s.Proposed.Each = s.Proposed.Size
		s.step("each=%d is more than that pool holds; at %d, one key can take all its slots", s.Current.Each, s.Proposed.Each)
	}
	switch {
	case len(s.Users) == 0:
		s.step("for this report only: the pool is not in these packages")
	case s.Unwritable != "" && s.changes():
		s.step("not for --write, since all who share a pool must agree: %s", s.Unwritable)
	}
	return s
}

func decimal(x float64) string { return strconv.FormatFloat(math.Round(x*1000)/1000, 'f', -1, 64) }
