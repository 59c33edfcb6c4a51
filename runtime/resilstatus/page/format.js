// Numbers and times as text.

const count = (n) => n.toLocaleString("en");
const rounded = (n) => (n >= 100 ? count(Math.round(n)) : String(Number(n.toPrecision(2))));
const percent = (share) => `${Math.round(share * 100)}%`;
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const counted = (name, n, tone) => [name, count(n), n > 0 ? tone : "muted"];
const clock = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
const secondsBetween = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;

// duration writes two or three digits, as the diagnosis does: 20ms, 1.95s, 1m12s.
function duration(seconds) {
  if (seconds === undefined) return "–";
  let unit = 1;
  while (unit < 1e9 && seconds * 1e9 >= 300 * unit) unit *= 10;
  const nanoseconds = Math.round((seconds * 1e9) / unit) * unit, whole = nanoseconds / 1e9;
  if (whole >= 60) return `${whole >= 3600 ? `${Math.floor(whole / 3600)}h` : ""}${Math.floor(whole / 60) % 60}m${Number((whole % 60).toFixed(1))}s`;
  const [length, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]].find(([length]) => nanoseconds >= length) ?? [1, "s"];
  return nanoseconds / length + name;
}
