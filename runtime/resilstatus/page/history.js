// The readings of the last minute, which the charts draw. A rate needs two, so the first gives none.

const POINTS = 60;

// quantile is that of the durations added between two readings, or undefined if there are none.
function quantile(q, now, before) {
  const earlier = new Map(before.buckets?.map((b) => [b.from_seconds, b.count]));
  let left = Math.ceil(q * (now.count - before.count));
  if (left === 0) return undefined;
  const bucket = now.buckets.find((b) => (left -= b.count - (earlier.get(b.from_seconds) ?? 0)) <= 0);
  return (bucket.from_seconds + bucket.to_seconds) / 2;
}

const refusalRate = (now, before, seconds) => (now.refused - before.refused) / seconds;

const measures = {
  methods(now, before, seconds) {
    const rate = (...outcomes) => outcomes.reduce((sum, o) => sum + (now.outcomes[o] ?? 0) - (before.outcomes[o] ?? 0), 0) / seconds;
    return {
      answered: rate("ok", "expected"), stale: rate("stale"), fallback: rate("fallback"), errors: rate("failed", "panic"), timeouts: rate("timeout"),
      refused: rate("open", "rate_limited", "pool_full"), canceled: rate("canceled"),
      p50: quantile(0.5, now.latency, before.latency), p99: quantile(0.99, now.latency, before.latency),
      timeout: (!now.timeout_observed && now.timeout_seconds) || undefined, // an observed one is far above the latency, and would flatten it
    };
  },
  breakers: (now) => ({ state: now.state }),
  pools: (now, before, seconds) => ({ inFlight: now.in_flight, queued: now.queued, limit: now.limit, refused: refusalRate(now, before, seconds) }),
  limits: (now, before, seconds) => ({ refused: refusalRate(now, before, seconds) }),
};

const nameOf = (item) => item.name ?? `${item.client}.${item.method}`;
const keyOf = (kind, item) => JSON.stringify([kind, item.name, item.client, item.method]);
const wasCalled = (method) => method.peak_calls_per_second > 0;

const series = new Map(); // by key: the last reading, and the points so far
let previous;
let restarted = false;

function record(snapshot) {
  if (previous && snapshot.since !== previous.since) {
    series.clear();
    restarted = true;
  }
  for (const [kind, measure] of Object.entries(measures)) {
    for (const item of snapshot[kind]) {
      const key = keyOf(kind, item), { reading, points = [] } = series.get(key) ?? {};
      if (reading && (kind !== "methods" || wasCalled(item))) {
        points.push(measure(item, reading, Math.max(0.001, secondsBetween(previous.time, snapshot.time))));
      }
      series.set(key, { reading: item, points: points.slice(-POINTS) });
    }
  }
  previous = snapshot;
}

const pointsOf = (kind, item) => series.get(keyOf(kind, item)).points;
