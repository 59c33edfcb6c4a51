// A row for each method that has been called.

const OUTCOME_TONES = { answered: "good", stale: "info", fallback: "info", timeouts: "warn", errors: "bad", refused: "refused", canceled: "muted" };

function callsChart(m, points) {
  const now = points.at(-1), rates = Object.entries(OUTCOME_TONES), waiting = callsOut(m.recent);
  const shown = now ? rates.filter(([name]) => now[name] > 0).map(([name, tone]) => [tone, `${rounded(now[name])} ${name}`]) : [];
  return el("div", "",
    chart("Calls a second", points, { bars: rates.map(([name, tone]) => [tone, (p) => p[name]]), format: rounded }),
    legend(...shown, waiting, shown.length === 0 && !waiting && ["muted", now ? "no calls" : "measuring"]));
}

// callsOut is the legend for the calls in flight, once any has been out for a second.
function callsOut({ in_flight, oldest_seconds, late } = {}) {
  return oldest_seconds >= 1 && [late ? "warn" : "muted", `${count(in_flight)} out, the oldest for ${duration(oldest_seconds)}`];
}

function latencyChart(m, points) {
  const now = points.at(-1), usual = m.recent?.usual_latency_seconds;
  const timeout = m.timeout_seconds ? [m.timeout_observed ? "muted" : "bad", `${m.timeout_observed ? "observed " : ""}timeout ${duration(m.timeout_seconds)}`] : ["muted", "no timeout"];
  return el("div", "",
    chart("Attempt latency", points, { lines: [["bad dashed", (p) => p.timeout], ["muted", (p) => p.p50], ["info", (p) => p.p99]], format: duration }),
    legend(["muted", `P50 ${duration(now?.p50)}`], ["info", `P99 ${duration(now?.p99)}`], usual > 0 && ["muted", `usual mean ${duration(usual)}`], timeout));
}

const unjudgedLine = (e) => el("p", "",
  el("span", "warn", `${plural(e.count, "attempt")} ended with ${e.type}, which nothing lists.`),
  " If that is an answer, add ", el("code", "", `//resil:expect ${e.entry}`), ". If it is a passing fault, add ", el("code", "", `//resil:transient ${e.entry}`), ".");

// observedLine says what a timeout that is only observed has seen. The server has worked out how to enforce it.
function observedLine(m, { line, basis }) {
  const longest = m.longest_answer_seconds ? `, and the longest answer took ${duration(m.longest_answer_seconds)}` : "";
  return el("p", "",
    el("span", m.would_cut > 0 ? "warn" : "", `The timeout is only observed. It would have cut ${count(m.would_cut ?? 0)} of ${plural(m.observed_attempts ?? 0, "attempt")}${longest}.`),
    line ? [" To enforce one, write ", el("code", "", line), `. ${basis}`] : ` ${basis}`);
}

const throttledLine = (m) => el("p", "", el("span", "warn", `${plural(m.throttled, "attempt")} got the answer "too many".`),
  " To find the quota and keep to it, add ", el("code", "", "//resil:limit adaptive wait=30s"), ".");

// adviceOn returns the lines beneath a method's row.
function adviceOn(m, s) {
  const enforcement = s.enforcements?.find((e) => e.client === m.client && e.method === m.method);
  const paced = s.limits.some((l) => l.name === m.limit && l.adaptive);
  return [enforcement && observedLine(m, enforcement), m.throttled > 0 && !paced && throttledLine(m), ...(m.unjudged_errors ?? []).map(unjudgedLine)].filter(Boolean);
}

function methodRow(m, changed, advice) {
  const points = pointsOf("methods", m), { outcomes } = m;
  const units = ["breaker", "limit", "pool"].filter((kind) => m[kind]).map((kind) => el("small", "", `${kind} ${m[kind]}`));
  return keyed(keyOf("methods", m), el("li", "method",
    el("div", "", el("h3", "", breakable(nameOf(m))), units, changed && pill("info", `overridden: ${changed.join(", ")}`)),
    callsChart(m, points), latencyChart(m, points),
    el("div", "counts",
      facts(["calls", count(m.calls)], ["peak", `${count(m.peak_calls_per_second)}/s`], counted("retries", m.retries, ""), m.hedges > 0 && counted("hedges", m.hedges, ""),
        m.hedges > 0 && counted("hedges that won", m.hedges_won ?? 0, ""),
        counted("retries given up", m.retries_denied, "warn"), outcomes.stale > 0 && counted("stale answers", outcomes.stale, "info"),
        m.coalesced > 0 && counted("coalesced", m.coalesced, ""), m.fallbacks > 0 && counted("fallbacks", m.fallbacks, "info")),
      facts(counted("errors", outcomes.failed, "bad"), outcomes.panic > 0 && counted("panics", outcomes.panic, "bad"), counted("timeouts", m.timeouts, "warn"),
        counted("refused", outcomes.open + outcomes.rate_limited + outcomes.pool_full, "refused"), counted("overruns", m.overruns, "warn"),
        m.fallbacks_failed > 0 && counted("failed fallbacks", m.fallbacks_failed, "bad"))),
    advice.length > 0 && el("div", "advice", advice)));
}

function methodsSection(s) {
  // A target is a setting's name, a space, and what it is set for.
  const changes = Map.groupBy(s.overrides, (o) => o.target.slice(o.target.indexOf(" ") + 1));
  const changed = (m) => changes.get(nameOf(m))?.map((o) => o.target.split(" ")[0]);
  const called = s.methods.filter(wasCalled), idle = s.methods.filter((m) => !wasCalled(m));
  return s.methods.length > 0 && section("methods", "Methods, with counts since the start",
    called.length > 0 && el("ol", "list", called.map((m) => methodRow(m, changed(m), adviceOn(m, s)))),
    idle.length > 0 && folded("idle", `${plural(idle.length, "method")} not called yet`, idle.map(nameOf).join(", ")));
}
