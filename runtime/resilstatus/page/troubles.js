// The top of the page: what is wrong, and what has changed.

const MILD_CAUSES = ["failing", "throttled", "shielding others", "recovering"];
const SHOWN_CHANGES = 5;

function troubleNotice(t) {
  return notice(`trouble ${t.client}`, t.past || MILD_CAUSES.includes(t.cause) ? "warn" : "bad", t.summary,
    facts(["Evidence", t.evidence], ["Meanwhile", t.action], ["Remedy", t.remedy]));
}

// calmNotice claims no more than the recent calls show.
function calmNotice(s) {
  const calls = s.methods.reduce((sum, m) => sum + (m.recent?.calls ?? 0), 0);
  if (s.methods.length === 0) return notice("calm", "muted", "No client has been constructed with this registry.");
  if (s.doubts) return undefined;
  if (s.limits.some((l) => l.degraded)) return notice("calm", "muted", "No call has come to harm lately.");
  if (calls === 0) return notice("calm", "muted", "No call has ended lately, so nothing is known.");
  return notice("calm", "good", "No dependency is in trouble.", el("p", "", `That goes by the last ${plural(calls, "call")}.`));
}

function notices(s) {
  const refusal = s.settings_refused;
  return [
    ...(s.troubles.length > 0 ? s.troubles.map(troubleNotice) : [calmNotice(s)]),
    s.doubts && notice("doubts", "muted", "It is not known whether these calls are in trouble.", s.doubts.map((doubt) => el("p", "", doubt))),
    refusal && notice("settings", "warn", `The live settings have been refused since ${clock(refusal.since)}.`,
      el("p", "", "The last good ones are in force."), refusal.reason.split("\n").map((line) => el("p", "", el("code", "", line)))),
    ...s.limits.filter((l) => l.degraded).map((l) => notice(`limit ${l.name}`, "warn", `Limit ${l.name} cannot reach its store.`,
      el("p", "", "Each process keeps to its own share meanwhile."))),
    restarted && notice("restart", "info", `The process restarted at ${clock(s.since)}.`,
      el("p", "", "All counts begin there. If this keeps changing, a load balancer is showing you several processes."),
      el("button", { type: "button", id: "dismiss-restart" }, "Dismiss")),
  ];
}

function changeRow(c) {
  const turns = c.count > 1 ? `, ${c.count} times in turn` : "";
  const text = {
    breaker_changed: [`Breaker ${c.name}: ${c.from} → ${c.to}${turns}`, c.reason && el("small", "", c.reason)],
    limit_changed: `Limit ${c.name}: ${c.from} → ${c.to}${turns}`,
    settings_changed: `Setting ${c.name}: ${c.from} → ${c.to}${turns}`,
  }[c.kind];
  return keyed(c.time + c.name + c.to, el("li", "change", el("time", "muted", clock(c.time)), el("span", c.to === "open" ? "bad" : "", text)));
}

function changesSection(s) {
  const rows = (s.changes ?? []).toReversed().map(changeRow), earlier = rows.splice(SHOWN_CHANGES);
  return rows.length > 0 && section("changes", "Recent events", el("ol", "list", rows),
    earlier.length > 0 && folded("earlier", plural(earlier.length, "earlier event"), el("ol", "list", earlier)));
}

function overridesSection(s) {
  const differences = (label, text, other, tone) =>
    el("td", { class: "muted", "data-label": label }, el("code", "", text.split(" ").map((word) => [other.split(" ").includes(word) ? word : el("strong", tone, word), " "])));
  const row = (o) => keyed(o.target, el("tr", "", el("th", "", o.target), differences("Annotation", o.declared, o.current, ""), differences("Now", o.current, o.declared, "info")));
  return s.overrides.length > 0 && section("overrides", "Overridden by live settings",
    el("div", "table", el("table", "",
      el("thead", "", el("tr", "", ["Setting", "Annotation", "Now"].map((h) => el("th", "", h)))), el("tbody", "", s.overrides.map(row)))));
}
