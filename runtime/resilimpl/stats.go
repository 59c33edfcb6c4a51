package resilimpl

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

const outcomeCount = resil.OutcomePoolFull + 1

type methodStats struct {
	outcomes [outcomeCount]atomic.Uint64
	rate     peakMeter
	latency  histogram

	retries, retriesDenied, hedges, timeouts, overruns, fallbacks, fallbacksFailed atomic.Uint64
}

func (m *method) countCall(now time.Time) {
	t := m.client.registry.tick(now)
	m.stats.rate.count(int64(t / ticksPerSecond))
	if m.client.rationed {
		m.client.budget.countCall(t)
	}
}

// peakMeter finds the most calls that began in one second.
type peakMeter struct {
	second  atomic.Int64
	current atomic.Uint64

	mu   sync.Mutex
	best uint64
}

func (p *peakMeter) count(second int64) {
	if second > p.second.Load() {
		p.mu.Lock()
		if second > p.second.Load() {
			p.best = max(p.best, p.current.Swap(0))
			p.second.Store(second)
		}
		p.mu.Unlock()
	}
	p.current.Add(1)
}

func (p *peakMeter) peak() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.best, p.current.Load())
}

// Each doubling of a duration has 16 buckets, so a bucket's middle is within
// 3.2% of all that it holds. The last bucket takes all above about 10 hours.
const (
	subBucketBits = 4
	subBuckets    = 1 << subBucketBits
	bucketCount   = 42 * subBuckets
)

// histogram counts durations without a lock. Its buckets are allocated on first
// use, because most methods of a wide interface are never called.
type histogram struct {
	buckets atomic.Pointer[[bucketCount]atomic.Uint64]
	micros  atomic.Uint64 // the sum; nanoseconds would overflow in a busy process's lifetime
}

func (h *histogram) add(d time.Duration) {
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

func (h *histogram) snapshot() resil.Distribution {
	var d resil.Distribution
	buckets := h.buckets.Load()
	if buckets == nil {
		return d
	}
	for i := range buckets {
		if n := buckets[i].Load(); n > 0 {
			d.Count += n
			d.Buckets = append(d.Buckets, resil.Bucket{From: resil.InSeconds(bucketStart(i)), To: resil.InSeconds(bucketStart(i + 1)), Count: n})
		}
	}
	d.Sum = resil.Seconds(h.micros.Load()) / 1e6
	d.P50, d.P95, d.P99 = d.Quantile(0.5), d.Quantile(0.95), d.Quantile(0.99)
	return d
}
