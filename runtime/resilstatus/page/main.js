// Polling, and saying so whenever the page is not up to date.

const POLL_MS = 1000;
const FETCH_TIMEOUT_MS = 3000;

function render(s) {
  const overridden = new Set(s.overrides.map((o) => o.target));
  return patch(document.querySelector("main"), [
    keyed("troubles", el("section", { id: "troubles", "aria-label": "Diagnosis" }, notices(s))),
    unitsSection(s, overridden), changesSection(s), methodsSection(s), overridesSection(s),
  ]);
}

// keepingPlace scrolls by as much as draw moves what is being read. Not every browser does so by itself.
function keepingPlace(draw) {
  const top = (node) => node.getBoundingClientRect().top;
  const anchor = scrollY > 0 && [...document.querySelectorAll("h2, .card, .method")].find((node) => top(node) >= 0), before = anchor && top(anchor);
  const result = draw();
  if (anchor?.isConnected) scrollBy(0, top(anchor) - before);
  return result;
}

// showFreshness writes past any selection, since this must always be true.
function showFreshness(tone, title, text) {
  const box = document.getElementById("freshness"), fresh = title ? [notice("freshness", tone, title, el("p", "", text))] : [];
  if (box.textContent !== (fresh[0]?.textContent ?? "")) box.replaceChildren(...fresh);
  document.body.classList.toggle("out-of-date", tone === "bad");
  makeRoomForFreshness();
}

// makeRoomForFreshness lets the last rows be scrolled clear of the box that lies over them.
function makeRoomForFreshness() {
  document.querySelector("main").style.marginBottom = `${document.getElementById("freshness").offsetHeight}px`;
}

async function poll() {
  const query = new URLSearchParams(location.search);
  query.set("format", "json");
  try {
    // Not a relative URL: fetch refuses one when the page's own has a password in it.
    const response = await fetch(`${location.origin}${location.pathname}?${query}`, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const report = await response.json();
    record(report);
    const held = keepingPlace(() => render(report));
    showFreshness("warn", held && "The text that you have selected is out of date.", "It stays until you clear the selection. The rest of the page is live.");
    document.getElementById("updated").textContent = `Updated ${clock(report.time)}, up for ${duration(Math.round(secondsBetween(report.since, report.time)))}`;
  } catch (error) {
    showFreshness("bad", previous ? `This page is out of date: its last reading is from ${clock(previous.time)}.` : "There is no reading yet.",
      `The process is not answering: ${error.message}.`);
  }
  setTimeout(poll, POLL_MS);
}

addEventListener("resize", makeRoomForFreshness);
addEventListener("click", (event) => {
  if (event.target.id !== "dismiss-restart") return;
  restarted = false;
  event.target.closest(".notice").remove();
});

poll();
