// Charts. A series is a list of points, the newest last and at the right edge.

// chart stacks bars and draws lines, each a [tone, read] pair. With format it labels the top of its scale.
function chart(label, points, { bars = [], lines = [], format }) {
  const heights = points.flatMap((p) => [bars.reduce((sum, [, read]) => sum + read(p), 0), ...lines.map(([, read]) => read(p) ?? 0)]);
  const highest = Math.max(0, ...heights), top = highest || 1;
  const left = POINTS - points.length;
  const y = (value) => 100 - (98 * value) / top;

  const columns = points.flatMap((p, i) => {
    let base = 0;
    return bars.filter(([, read]) => read(p) > 0).map(([tone, read]) =>
      svg("rect", { class: tone, x: left + i + 0.1, width: 0.8, y: y((base += read(p))), height: 100 - y(read(p)) }));
  });
  const paths = lines.map(([tone, read]) => {
    const step = (p, i) => `${i > 0 && read(points[i - 1]) !== undefined ? "L" : "M"}${left + i} ${y(read(p))}h1`;
    return svg("path", { class: tone, d: points.map((p, i) => (read(p) === undefined ? "" : step(p, i))).join("") });
  });
  const scale = (start, end) => el("div", "scale", el("span", "", start), el("span", "", end));
  return el("figure", "",
    scale(label, format && highest > 0 && `0 to ${format(highest)}`),
    svg("svg", { viewBox: `0 0 ${POINTS} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label }, columns, paths),
    scale("1 min ago", "now"));
}

const legend = (...items) => el("div", "legend", items.filter(Boolean).map(([tone, text]) => el("span", tone, text)));
