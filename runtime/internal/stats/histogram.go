// Package stats counts durations without a lock. The zero histogram is ready, and safe for concurrent use.
package stats

import (
	"math/bits"
	"sync/atomic"
	"time"
)

// Each doubling of a duration has 16 buckets, so a bucket's middle is within
// 3.2% of all that it holds. The last bucket takes all above about 10 hours.
const (
	subBucketBits = 4
	subBuckets    = 1 << subBucketBits
	bucketCount   = 42 * subBuckets
)

// Histogram counts durations. Its buckets are allocated on first use, because
// most histograms of a wide interface stay empty.
type Histogram struct {
	buckets atomic.Pointer[[bucketCount]atomic.Uint64]
	micros  atomic.Uint64 // the sum; nanoseconds would overflow in a busy process's lifetime
}

// Bucket counts the durations from From up to, but not including, To.
type Bucket struct {
	From, To time.Duration
	Count    uint64
}

// Add counts d.
func (h *Histogram) Add(d time.Duration) {
	buckets := h.buckets.Load()
	if buckets == nil {
		h.buckets.CompareAndSwap(nil, new([bucketCount]atomic.Uint64))
		buckets = h.buckets.Load()
	}
	buckets[bucketIndex(d)].Add(1)
	if micros := (d + time.Microsecond/2) / time.Microsecond; micros > 0 {
		h.micros.Add(uint64(micros))
	}
}

// Seconds returns the sum of the durations.
func (h *Histogram) Seconds() float64 { return float64(h.micros.Load()) / 1e6 }

// Buckets returns the buckets that are not empty, in order.
func (h *Histogram) Buckets() (filled []Bucket) {
	if buckets := h.buckets.Load(); buckets != nil {
		for i := range buckets {
			if n := buckets[i].Load(); n > 0 {
				filled = append(filled, Bucket{bucketStart(i), bucketStart(i + 1), n})
			}
		}
	}
	return filled
}

func bucketIndex(d time.Duration) int {
	n := uint64(max(0, d))
	shift := max(0, bits.Len64(n)-subBucketBits-1)
	return min(shift*subBuckets+int(n>>shift), bucketCount-1)
}

// bucketStart returns the shortest duration in bucket i.
func bucketStart(i int) time.Duration {
	shift := max(0, i/subBuckets-1)
	return time.Duration(i-shift*subBuckets) << shift
}
