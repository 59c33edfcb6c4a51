package resilresult

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/internal/stopwatch"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Sees says what a generated stand-in can tell of its result.
type Sees uint8

// The things to see.
const (
	SeesEnd     Sees = 1 << iota // it is closed, or used up
	SeesOutcome                  // it carries its error
	SeesRows                     // it is advanced, so that Err is nil until the last row at least
)

// Progress follows an interface result for its generated stand-in, whose
// methods pass what the result returns through those here. It is safe for
// concurrent use if the result is.
type Progress struct {
	// waiting is the time in the methods that wait for the dependency. The rest is the caller's.
	waiting stopwatch.Stopwatch

	ctx     context.Context
	lease   *lease.Lease
	sees    Sees
	carrier interface{ Err() error } // the result, or nil if it has no such method
	outcome *resilimpl.Outcome       // nil without [SeesOutcome]

	ending sync.Once
	ended  atomic.Bool // the wrapper has ended the context
	final  error       // what Err said then
}

// Follow registers a result with the attempt that was given ctx. It returns nil
// if there is nothing to see in the result, so that it needs no stand-in.
func Follow(ctx context.Context, result any, err error, sees Sees) *Progress {
	attempt := resilimpl.KeptBy(ctx)
	if err != nil || resilimpl.IsNil(result) || sees&SeesOutcome == 0 && lease.Of(ctx).Extent() != lease.All {
		return nil
	}
	p := &Progress{ctx: ctx, lease: lease.Of(ctx), sees: sees}
	if sees&SeesEnd != 0 {
		p.lease.Watch()
	} else {
		p.lease.Unwatched()
	}
	if sees&SeesOutcome != 0 {
		p.outcome = attempt.AwaitOutcome(&p.waiting)
		p.carrier, _ = result.(interface{ Err() error })
	}
	return p
}

// Enter starts a wait for the dependency, which the result's Leave ends.
func (p *Progress) Enter() interface{ Leave() } {
	p.waiting.Enter()
	return &p.waiting
}

func (p *Progress) report(err error) {
	if p.outcome != nil {
		p.outcome.Report(err)
	}
}

// Reported takes what Err returned.
func (p *Progress) Reported(err error) error {
	// A nil means little while more is to come.
	err = p.own(err)
	if err != nil || p.sees == SeesOutcome {
		p.report(err)
	}
	return err
}

// Advanced takes what Next returned, where the result can go on after a false.
func (p *Progress) Advanced(more bool) bool {
	if !more {
		p.report(p.carrier.Err())
	}
	return more
}

// Exhausted takes what Next returned, where a false is the result's end.
func (p *Progress) Exhausted(more bool) bool {
	if !more {
		p.end(p.carrier.Err())
	}
	return more
}

// Received takes the error of a method that waits for the dependency.
func (p *Progress) Received(err error) error {
	p.report(err)
	return err
}

// Finished takes the error of a method that reads the whole result.
func (p *Progress) Finished(err error) error {
	err = p.own(err)
	p.end(err)
	return err
}

// Ended takes what Close returned.
func (p *Progress) Ended(err error) error {
	err = p.own(err)
	if p.carrier != nil && !p.ended.Load() {
		p.end(p.carrier.Err())
	} else {
		p.end(err)
	}
	return err
}

// Stopped takes what Stop returned. Another goroutine may still be using the
// result, so it is not asked for its error.
func (p *Progress) Stopped(err error) error {
	p.StoppedQuietly()
	return err
}

// EndedQuietly is Ended for a method that returns no error.
func (p *Progress) EndedQuietly() { _ = p.Ended(nil) }

// StoppedQuietly is Stopped for a method that returns no error.
func (p *Progress) StoppedQuietly() { p.endContext(nil) }

func (p *Progress) end(err error) {
	p.report(err)
	p.endContext(err)
}

func (p *Progress) endContext(err error) {
	p.ending.Do(func() {
		if p.ctx.Err() == nil {
			p.final = err
			p.ended.Store(true)
		}
		if p.outcome != nil {
			p.outcome.Unseen()
		}
		p.lease.Over()
	})
}

// own hides the cancellation that the wrapper brought about at the result's
// end, which a result that looks at its context would report from then on.
func (p *Progress) own(err error) error {
	if p.ended.Load() && errors.Is(err, context.Canceled) {
		return p.final
	}
	return err
}
