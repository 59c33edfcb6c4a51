// What the browser tests can do with the page in their frame.

const frame = document.querySelector("iframe");
const page = () => frame.contentDocument;
const $ = (selector) => page().querySelector(selector);
const notes = {};
const note = (name, value) => (notes[name] = String(value));
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

// polls waits for the page's next n readings.
const polls = (n) => sleep(n * 1000);
const text = (selector = "body") => $(selector).innerText.replace(/\s+/g, " ");

async function operate(script) {
  try {
    while (!$("#troubles") && !$("#freshness .notice")) await sleep(10);
    await sleep(200);
    await script();
  } catch (error) {
    note("error", error.stack);
  }
  document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(notes);
}

const withText = () => [...page().body.querySelectorAll("*:not(script, noscript)")]
  .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim()));

// cutOff lists the text that runs out of its box or the window.
function cutOff() {
  const edge = (e) => Math.min(page().documentElement.clientWidth, e.closest(".card, .notice, .table, li, body").getBoundingClientRect().right);
  return withText().filter((e) => e.getBoundingClientRect().right > edge(e)).map((e) => e.textContent);
}

// broken lists the numbers that take more than one line.
const broken = () => [...page().querySelectorAll(".card dd:not(.words), .counts dd")].filter((e) => {
  const text = page().createRange();
  text.selectNodeContents(e);
  return text.getClientRects().length > 1;
}).map((e) => e.textContent);

// faint lists the text below WCAG AA's contrast of 4.5 to 1.
function faint() {
  const style = (e) => frame.contentWindow.getComputedStyle(e);
  const background = (e) => (style(e).backgroundColor === "rgba(0, 0, 0, 0)" ? background(e.parentElement) : style(e).backgroundColor);
  const luminance = (color) => {
    const [r, g, b] = color.match(/[\d.]+/g).map((c) => c / 255).map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ratio = (e) => luminance(style(e).color) / luminance(background(e));
  return withText().filter((e) => !(Math.max(ratio(e), 1 / ratio(e)) >= 4.5)).map((e) => e.textContent);
}
