// A card for each breaker, pool and limit.

const STATE_TONES = { closed: "good", "half-open": "warn", open: "bad" };

// A view returns its unit's pills and content. It is told what its methods were refused lately, or undefined if none was called lately.
const unitViews = {
  breaker(b, refused, now) {
    const bars = Object.entries(STATE_TONES).map(([state, tone]) => [tone, (p) => Number(p.state === state)]);
    const untilProbe = b.next_probe && secondsBetween(now, b.next_probe);
    const ago = (time) => duration(Math.round(secondsBetween(time, now)));
    return {
      troubled: b.state !== "closed" || b.open_methods,
      pills: [pill(b.open_methods ? "bad" : STATE_TONES[b.state], b.open_methods ? "open in part" : b.state), b.mode !== "auto" && pill("info", `mode=${b.mode}`)],
      content: [chart("State", pointsOf("breakers", b), { bars }), facts(
        ["kind", b.automatic ? "automatic" : "fixed"],
        b.since && [`${b.state} for`, ago(b.since)], b.outage_began && b.outage_began !== b.since && ["outage for", ago(b.outage_began)],
        b.next_probe && ["next probe", untilProbe > 0 ? `in ${duration(untilProbe)}` : "due"],
        b.limit > 0 && ["allowed at once", rounded(b.limit), "warn"],
        b.open_methods && ["open for", b.open_methods.join(", "), "bad words"],
        ["failed", percent(b.failure_rate)], b.slow_rate > 0 && ["slow", percent(b.slow_rate)],
        counted("openings", b.openings, ""), counted("refused", b.refused, "bad"), b.would_refuse > 0 && counted("would refuse", b.would_refuse, "warn"),
        b.holding > 0 && counted("holding now", b.holding, "warn"), b.held > 0 && counted("calls held", b.held, ""),
        b.keys > 0 && ["keys open", `${count(b.open_keys ?? 0)} of ${count(b.keys)}`], sharedKeys(b))],
    };
  },

  pool(p, refused) {
    const tone = refused > 0 ? "bad" : p.in_flight >= 0.8 * p.limit ? "warn" : refused === undefined ? "muted" : "good";
    return {
      troubled: refused > 0,
      pills: [refused > 0 && pill("bad", "refusing"), p.queued > 0 && pill("warn", "queueing"), pill(tone, `${count(p.in_flight)} of ${count(p.limit)}`)],
      content: [
        chart("In flight and queued", pointsOf("pools", p),
          { bars: [["info", (x) => x.inFlight], ["warn", (x) => x.queued]], lines: [["bad dashed", (x) => x.limit]], format: count }),
        facts(["peak in flight", count(p.peak_in_flight)], p.adaptive && ["adaptive, up to", count(p.size)],
          ["queued", p.queue > 0 ? `${count(p.queued)} of ${count(p.queue)}` : "no queue"],
          p.queue_wait.count > 0 && ["queue wait P99", duration(p.queue_wait.p99_seconds)],
          counted("refused", p.refused, "bad"), p.keys > 0 && ["keys", count(p.keys)])],
    };
  },

  limit(l, refused) {
    const state = refused > 0 ? pill("bad", "refusing") : refused === undefined ? pill("muted", "idle") : pill("good", "admitting");
    const pace = !l.adaptive ? [["rate", `${rounded(l.per_second)}/s`], ["burst", count(l.burst)]]
      : [l.per_second > 0 ? ["quota found", `${rounded(l.per_second)}/s`, "warn"] : ["quota found", "none"]];
    return {
      troubled: refused > 0 || l.degraded,
      pills: [state, l.adaptive && pill("info", "adaptive"), l.shared && (l.degraded ? pill("warn", "store unreachable") : pill("info", "fleet-wide"))],
      content: [
        chart("Refusals a second", pointsOf("limits", l), { bars: [["bad", (p) => p.refused]], format: rounded }),
        facts(...pace, counted("refused", l.refused, "bad"), l.keys > 0 && ["keys", count(l.keys)], sharedKeys(l))],
    };
  },
};

const sharedKeys = (unit) => unit.key_overflows > 0 && counted("calls sharing a key", unit.key_overflows, "warn");

const REFUSALS = { breaker: "open", pool: "pool_full", limit: "rate_limited" };

function unitsSection(s, overridden) {
  const cards = [], unused = [];
  for (const [kind, view] of Object.entries(unitViews)) {
    const users = Map.groupBy(s.methods.filter(wasCalled), (m) => m[kind]);
    for (const unit of s[`${kind}s`]) {
      const title = `${kind} ${unit.name}`, lately = (users.get(unit.name) ?? []).filter((m) => m.recent);
      if (!users.has(unit.name) && (unit.mode ?? "auto") === "auto") {
        unused.push(title);
        continue;
      }
      const refused = lately.length > 0 ? lately.reduce((sum, m) => sum + m.recent[REFUSALS[kind]], 0) : undefined;
      const { troubled, pills, content } = view(unit, refused, s.time);
      cards.push(keyed(title, el("article", troubled ? "card troubled" : "card",
        el("div", "title", el("small", "", kind), pills, overridden.has(title) && pill("info", "overridden")), el("h3", "", breakable(unit.name)), content)));
    }
  }
  const calm = (card) => Number(!card.classList.contains("troubled"));
  return cards.length + unused.length > 0 && section("units", "Breakers, pools and limits",
    el("div", "cards", cards.sort((a, b) => calm(a) - calm(b))),
    unused.length > 0 && folded("unused", `${count(unused.length)} not in use`, unused.join(", ")));
}
