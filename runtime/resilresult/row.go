package resilresult

import (
	"context"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Scanner is a row that shows its error nowhere but in Scan.
type Scanner interface{ Scan(dest ...any) error }

// ScanFunc is a [Scanner] made of a function.
type ScanFunc func(dest ...any) error

// Scan calls f.
func (f ScanFunc) Scan(dest ...any) error { return f(dest...) }

// Row guards a method with a retry whose only result is a row. R must be an interface with no method but Scan.
//
// The query is sent at once, as it is without a wrapper, whether or not the row is ever scanned.
// If Scan then fails, the same call goes on there, and each further attempt sends the query and scans its row.
func Row[R Scanner](ctx context.Context, m resilimpl.Method, query func(context.Context) R, fallbacks ...func(context.Context) R) R {
	var progress *Progress // of the row that the call returns, since that is the last to be followed
	following := func(get func(context.Context) R) func(context.Context) (R, error) {
		return func(ctx context.Context) (R, error) {
			row := get(ctx)
			progress = Follow(ctx, row, nil, SeesEnd|SeesOutcome)
			return row, nil
		}
	}
	row, err := resilimpl.Call(ctx, m, following(query), each(fallbacks, following)...)
	if err != nil {
		return rowOf[R](func(...any) error { return err })
	}
	if progress == nil {
		return row // it is nil
	}
	return rowOf[R](func(dest ...any) error {
		failure := scan(progress, row, dest)
		if failure == nil {
			return progress.Finished(nil)
		}
		defer progress.endContext(failure)
		scanning := func(get func(context.Context) R) func(context.Context) error {
			return func(ctx context.Context) error {
				lease.Of(ctx).Consumed()
				return get(ctx).Scan(dest...)
			}
		}
		return progress.outcome.Resume(m, progress.own(failure), scanning(query), each(fallbacks, scanning)...)
	})
}

func rowOf[R Scanner](scan ScanFunc) R { return any(scan).(R) }

// scan counts its time as the dependency's.
func scan(progress *Progress, row Scanner, dest []any) error {
	defer progress.Enter().Leave()
	return row.Scan(dest...)
}

// each returns what adapt makes of each of a method's fallbacks.
func each[F, G any](fallbacks []F, adapt func(F) G) (adapted []G) {
	for _, fallback := range fallbacks {
		adapted = append(adapted, adapt(fallback))
	}
	return adapted
}
