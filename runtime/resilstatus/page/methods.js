// A row for each method that has been called.

const OUTCOME_TONES = { answered: "good", stale: "info", fallback: "info", timeouts: "warn", errors: "bad", refused: "refused", canceled: "muted" };

function callsChart(points) {
  const now = points.at(-1), rates = Object.entries(OUTCOME_TONES);
  const shown = now ? rates.filter(([name]) => now[name] > 0).map(([name, tone]) => [tone, `${rounded(now[name])} ${name}`]) : [];
  return el("div", "",
    chart("Calls a second", points, { bars: rates.map(([name, tone]) => [tone, (p) => p[name]]), format: rounded }),
    legend(...shown, shown.length === 0 && ["muted", now ? "no calls" : "measuring"]));
}

function latencyChart(m, points) {
  const now = points.at(-1);
  return el("div", "",
    chart("Attempt latency", points, { lines: [["bad dashed", (p) => p.timeout], ["muted", (p) => p.p50], ["info", (p) => p.p99]], format: duration }),
    legend(["muted", `P50 ${duration(now?.p50)}`], ["info", `P99 ${duration(now?.p99)}`], m.timeout_seconds ? ["bad", `timeout ${duration(m.timeout_seconds)}`] : ["muted", "no timeout"]));
}

const unjudgedLine = (e) => el("p", "",
  el("span", "warn", `${plural(e.count, "attempt")} ended with ${e.type}, which nothing lists.`),
  " If that is an answer, add ", el("code", "", `//resil:expect ${e.entry}`), ". If it is a passing fault, add ", el("code", "", `//resil:transient ${e.entry}`), ".");

function methodRow(m, changed) {
  const points = pointsOf("methods", m), { outcomes } = m;
  const units = ["breaker", "limit", "pool"].filter((kind) => m[kind]).map((kind) => el("small", "", `${kind} ${m[kind]}`));
  return keyed(keyOf("methods", m), el("li", "method",
    el("div", "", el("h3", "", breakable(nameOf(m))), units, changed && pill("info", `overridden: ${changed.join(", ")}`)),
    callsChart(points), latencyChart(m, points),
    el("div", "counts",
      facts(["calls", count(m.calls)], ["peak", `${count(m.peak_calls_per_second)}/s`], counted("retries", m.retries, ""), m.hedges > 0 && counted("hedges", m.hedges, ""),
        counted("retries given up", m.retries_denied, "warn"), outcomes.stale > 0 && counted("stale answers", outcomes.stale, "info"),
        m.coalesced > 0 && counted("coalesced", m.coalesced, ""), m.fallbacks > 0 && counted("fallbacks", m.fallbacks, "info")),
      facts(counted("errors", outcomes.failed + outcomes.panic, "bad"), counted("timeouts", m.timeouts, "warn"),
        counted("refused", outcomes.open + outcomes.rate_limited + outcomes.pool_full, "refused"), counted("overruns", m.overruns, "warn"),
        m.fallbacks_failed > 0 && counted("failed fallbacks", m.fallbacks_failed, "bad"))),
    m.unjudged_errors && el("div", "unjudged", m.unjudged_errors.map(unjudgedLine))));
}

function methodsSection(s) {
  // A target is a setting's name, a space, and what it is set for.
  const changes = Map.groupBy(s.overrides, (o) => o.target.slice(o.target.indexOf(" ") + 1));
  const changed = (m) => changes.get(nameOf(m))?.map((o) => o.target.split(" ")[0]);
  const called = s.methods.filter(wasCalled), idle = s.methods.filter((m) => !wasCalled(m));
  return s.methods.length > 0 && section("methods", "Methods, with counts since the start",
    called.length > 0 && el("ol", "list", called.map((m) => methodRow(m, changed(m)))),
    idle.length > 0 && folded("idle", `${plural(idle.length, "method")} not called yet`, idle.map(nameOf).join(", ")));
}
