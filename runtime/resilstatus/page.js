// The page polls the snapshot and keeps its own history. Every name reaches the
// document as a text node, never as markup.

const POLL_MS = 1000;
const PATIENCE_MS = 5000;
const POINTS = 60;

// Elements

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

const pill = (tone, text) => el("span", `pill ${tone}`, text);
const legend = (...items) => el("div", "legend", items.filter(Boolean).map(([tone, text]) => el("span", tone, text)));
const facts = (...rows) => el("dl", "", rows.filter(Boolean).flatMap(([name, value, tone]) => [el("dt", "", name), el("dd", tone, value)]));
const section = (id, title, ...content) => Object.assign(el("section", "", el("h2", "", title), ...content), { id });
const breakable = (name) => name.split(/(?<=\.)/).flatMap((part) => [part, el("wbr")]);
const card = (kind, name, pills, ...content) =>
  el("article", "card", el("div", "title", el("small", "", kind), pills), el("h3", "", breakable(name)), ...content);

const table = (headings, rows) =>
  el("div", "table", el("table", "", el("thead", "", el("tr", "", headings.map((h) => el("th", "", h)))), el("tbody", "", rows)));

// Numbers

const count = (n) => n.toLocaleString("en");
const rounded = (n) => (n >= 100 ? count(Math.round(n)) : String(Number(n.toPrecision(2))));
const percent = (share) => `${Math.round(share * 100)}%`;
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const counted = (name, n, tone) => [name, count(n), n > 0 ? tone : "muted"];

function duration(seconds) {
  if (seconds === undefined) return "–";
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return Number((seconds * scale).toPrecision(3)) + unit;
}

// quantile is that of the durations added between two readings, or undefined if there are none.
function quantile(q, now, before) {
  const earlier = new Map(before.buckets?.map((b) => [b.from_seconds, b.count]));
  let left = Math.ceil(q * (now.count - before.count));
  if (left === 0) return undefined;
  const bucket = now.buckets.find((b) => (left -= b.count - (earlier.get(b.from_seconds) ?? 0)) <= 0);
  return (bucket.from_seconds + bucket.to_seconds) / 2;
}

// Charts. A series is a list of points, the newest last and at the right edge.

function chart(label, points, { bars = [], lines = [] }) {
  const heights = points.flatMap((p) => [bars.reduce((sum, [, read]) => sum + read(p), 0), ...lines.map(([, read]) => read(p) ?? 0)]);
  const top = 1.05 * Math.max(...heights) || 1;
  const left = POINTS - points.length;
  const y = (value) => 100 - (100 * value) / top;

  const columns = points.flatMap((p, i) => {
    let base = 0;
    return bars.filter(([, read]) => read(p) > 0).map(([tone, read]) =>
      svg("rect", { class: tone, x: left + i + 0.1, width: 0.8, y: y((base += read(p))), height: 100 - y(read(p)) }));
  });
  const paths = lines.map(([tone, read]) => {
    const step = (p, i) => `${i > 0 && read(points[i - 1]) !== undefined ? "L" : "M"}${left + i} ${y(read(p))}h1`;
    return svg("path", { class: tone, d: points.map((p, i) => (read(p) === undefined ? "" : step(p, i))).join("") });
  });
  return svg("svg", { viewBox: `0 0 ${POINTS} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label }, columns, paths);
}

// History

const measures = {
  methods(now, before, seconds) {
    const rate = (...outcomes) => outcomes.reduce((sum, o) => sum + now.outcomes[o] - before.outcomes[o], 0) / seconds;
    return {
      answered: rate("ok", "expected"), fallback: rate("fallback"), canceled: rate("canceled"),
      failed: rate("failed", "timeout", "panic", "open", "rate_limited", "pool_full"),
      p50: quantile(0.5, now.latency, before.latency), p99: quantile(0.99, now.latency, before.latency),
      timeout: now.timeout_seconds || undefined,
    };
  },
  breakers: (now) => ({ state: now.state }),
  pools: (now, before, seconds) => ({ inFlight: now.in_flight, queued: now.queued, limit: now.limit, refused: (now.refused - before.refused) / seconds }),
  limits: (now, before, seconds) => ({ refused: (now.refused - before.refused) / seconds }),
};

const nameOf = (item) => item.name ?? `${item.client}.${item.method}`;
const keyOf = (kind, item) => JSON.stringify([kind, item.name, item.client, item.method]);

const history = new Map(); // by key: the last reading, and the points so far
let previous;

function record(snapshot) {
  if (snapshot.since !== previous?.since) history.clear(); // another process
  const seconds = Math.max(0.001, (Date.parse(snapshot.time) - Date.parse(previous?.time ?? snapshot.time)) / 1000);
  for (const [kind, measure] of Object.entries(measures)) {
    for (const item of snapshot[kind]) {
      const { reading = item, points = [] } = history.get(keyOf(kind, item)) ?? {};
      history.set(keyOf(kind, item), { reading: item, points: [...points, measure(item, reading, seconds)].slice(-POINTS) });
    }
  }
  previous = snapshot;
}

const pointsOf = (kind, item) => history.get(keyOf(kind, item)).points;

// Views

const STATE_TONES = { closed: "good", "half-open": "warn", open: "bad" };
const METHOD_SETTINGS = ["timeout", "retry", "hedge", "fallback", "breaker", "limit"];

function methodRow(m, overridden) {
  const points = pointsOf("methods", m), now = points.at(-1);
  const rates = [["good", "answered"], ["warn", "fallback"], ["bad", "failed"], ["muted", "canceled"]];
  const units = ["breaker", "limit", "pool"].filter((kind) => m[kind]).map((kind) => el("small", "", `${kind} ${m[kind]}`));
  const changed = METHOD_SETTINGS.filter((setting) => overridden.has(`${setting} ${nameOf(m)}`));
  return el("tr", "",
    el("th", "", breakable(nameOf(m)), units, changed.length > 0 && pill("info", `overridden: ${changed.join(", ")}`)),
    el("td", "",
      chart("Calls a second, by outcome", points, { bars: rates.map(([tone, name]) => [tone, (p) => p[name]]) }),
      legend(...rates.map(([tone, name], i) => (i === 0 || now[name] > 0) && [tone, `${rounded(now[name])} ${name}`]))),
    el("td", "",
      chart("Attempt latency against the timeout", points, { lines: [["bad dashed", (p) => p.timeout], ["muted", (p) => p.p50], ["info", (p) => p.p99]] }),
      legend(["muted", `P50 ${duration(now.p50)}`], ["info", `P99 ${duration(now.p99)}`], ["bad", now.timeout ? `timeout ${duration(now.timeout)}` : "no timeout"])),
    el("td", "", facts(["calls", count(m.calls)], counted("retries", m.retries, ""), m.hedges > 0 && counted("hedges", m.hedges, ""),
      counted("over budget", m.retries_denied, "warn"), ["peak", `${count(m.peak_calls_per_second)}/s`])),
    el("td", "", facts(counted("timeouts", m.timeouts, "bad"), counted("overruns", m.overruns, "warn"),
      counted("fallbacks", m.fallbacks, "warn"), counted("failed fallbacks", m.fallbacks_failed, "bad"))));
}

function breakerCard(b, marks) {
  const bars = Object.entries(STATE_TONES).map(([state, tone]) => [tone, (p) => Number(p.state === state)]);
  return card("breaker", b.name, [pill(STATE_TONES[b.state], b.state), b.mode !== "auto" && pill("info", `mode=${b.mode}`), marks],
    chart("State", pointsOf("breakers", b), { bars }),
    facts(["failed, slow", `${percent(b.failure_rate)}, ${percent(b.slow_rate)}`], counted("openings", b.openings, ""), counted("refused", b.refused, "bad"),
      b.would_refuse > 0 && counted("would refuse", b.would_refuse, "warn"),
      b.keys > 0 && ["keys open", `${count(b.open_keys ?? 0)} of ${count(b.keys)}`]));
}

function poolCard(p, marks) {
  const use = p.in_flight / p.limit;
  return card("pool", p.name, [pill(use >= 1 ? "bad" : use >= 0.8 ? "warn" : "good", `${count(p.in_flight)} of ${count(p.limit)}`), marks],
    chart("Calls in flight and queued, against the limit", pointsOf("pools", p),
      { bars: [["info", (x) => x.inFlight], ["warn", (x) => x.queued]], lines: [["bad dashed", (x) => x.limit]] }),
    facts(["peak in flight", count(p.peak_in_flight)], p.adaptive && ["adaptive, up to", count(p.size)],
      ["queued", p.queue > 0 ? `${count(p.queued)} of ${count(p.queue)}` : "no queue"],
      p.queue_wait.count > 0 && ["queue wait P99", duration(p.queue_wait.p99_seconds)],
      counted("refused", p.refused, "bad"), p.keys > 0 && ["keys", count(p.keys)]));
}

function limitCard(l, marks) {
  const points = pointsOf("limits", l), state = points.at(-1).refused > 0 ? pill("warn", "refusing") : pill("good", "admitting");
  return card("limit", l.name, [state, l.shared && (l.degraded ? pill("warn", "store unreachable") : pill("good", "fleet-wide")), marks],
    chart("Refusals a second", points, { bars: [["bad", (p) => p.refused]] }),
    facts(["rate", `${rounded(l.per_second)}/s`], ["burst", count(l.burst)], counted("refused", l.refused, "bad"), l.keys > 0 && ["keys", count(l.keys)]));
}

function unitCards(s, overridden) {
  const cards = (kind, view) => s[`${kind}s`].map((unit) => view(unit, overridden.has(`${kind} ${unit.name}`) && pill("info", "overridden")));
  return [...cards("breaker", breakerCard), ...cards("pool", poolCard), ...cards("limit", limitCard)];
}

function overrideRow(o) {
  const differences = (text, other, tone) =>
    el("td", "muted", el("code", "", text.split(" ").flatMap((word) => [other.split(" ").includes(word) ? word : el("strong", tone, word), " "])));
  return el("tr", "", el("th", "", breakable(o.target)), differences(o.declared, o.current, ""), differences(o.current, o.declared, "info"));
}

function summary(s) {
  const latest = (kind) => s[kind].map((item) => pointsOf(kind, item).at(-1));
  const troubles = [
    ["bad", s.breakers.filter((b) => b.state !== "closed"), "breaker", "not closed"],
    ["bad", latest("methods").filter((p) => p.failed > 0), "method", "failing"],
    ["warn", latest("methods").filter((p) => p.fallback > 0), "method", "falling back"],
    ["warn", latest("pools").filter((p) => p.refused > 0), "pool", "refusing"],
    ["warn", latest("limits").filter((p) => p.refused > 0), "limit", "refusing"],
    ["warn", s.limits.filter((l) => l.degraded), "shared limit", "degraded"],
  ].filter(([, items]) => items.length > 0).map(([tone, items, noun, state]) => pill(tone, `${plural(items.length, noun)} ${state}`));
  if (troubles.length === 0) troubles.push(pill("good", "nothing failing"));
  return s.overrides.length > 0 ? [...troubles, pill("info", plural(s.overrides.length, "override"))] : troubles;
}

function render(s) {
  const overridden = new Set(s.overrides.map((o) => o.target));
  const isIdle = (m) => m.peak_calls_per_second === 0;
  const called = s.methods.filter((m) => !isIdle(m)), idle = s.methods.filter(isIdle), cards = unitCards(s, overridden);
  const open = document.querySelector("details")?.open ?? false;
  const sections = [
    section("methods", "Methods",
      s.methods.length === 0 && el("p", "muted", "No client has been constructed with this registry."),
      called.length > 0 && table(["Method", "Calls a second", "Attempt latency", "Since the start", ""], called.map((m) => methodRow(m, overridden))),
      idle.length > 0 && Object.assign(el("details", "muted", el("summary", "", `${plural(idle.length, "method")} not called yet`), idle.map(nameOf).join(", ")), { open })),
    cards.length > 0 && section("units", "Breakers, pools and limits", el("div", "cards", cards)),
    s.overrides.length > 0 && section("overrides", "Overridden by live settings", table(["Setting", "Annotation", "Now"], s.overrides.map(overrideRow))),
  ];
  const scrolled = [...document.querySelectorAll(".table")].map((t) => t.scrollLeft);
  document.querySelector("main").replaceChildren(...sections.filter(Boolean));
  document.querySelectorAll(".table").forEach((t, i) => (t.scrollLeft = scrolled[i] ?? 0));
  document.getElementById("summary").replaceChildren(...summary(s));
  document.getElementById("updated").textContent = `Updated ${new Date(s.time).toLocaleTimeString()}`;
}

async function poll() {
  const query = new URLSearchParams(location.search);
  query.set("format", "json");
  try {
    // Not a relative URL: fetch refuses one when the page's own has a password in it.
    const response = await fetch(`${location.origin}${location.pathname}?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const snapshot = await response.json();
    record(snapshot);
    // Redrawing would take away what the reader is about to copy.
    if (getSelection().isCollapsed) render(snapshot);
    else document.getElementById("updated").textContent = "Paused while text is selected";
    document.body.classList.remove("stale");
  } catch (error) {
    document.body.classList.add("stale");
    document.getElementById("summary").replaceChildren(pill("bad", `not updating: ${error.message}`));
  }
  setTimeout(poll, POLL_MS);
}

poll();
