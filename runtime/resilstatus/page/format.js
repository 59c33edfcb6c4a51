// Numbers and times as text.

const count = (n) => n.toLocaleString("en");
const rounded = (n) => (n >= 100 ? count(Math.round(n)) : String(Number(n.toPrecision(2))));
const percent = (share) => `${Math.round(share * 100)}%`;
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const counted = (name, n, tone) => [name, count(n), n > 0 ? tone : "muted"];
const clock = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
const secondsBetween = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;

function duration(seconds) {
  if (seconds === undefined) return "–";
  const units = [[3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"]];
  const [length, unit] = units.find(([length]) => seconds >= length) ?? (seconds > 0 ? [1e-6, "µs"] : [1, "s"]);
  return Number((seconds / length).toPrecision(3)) + unit;
}
