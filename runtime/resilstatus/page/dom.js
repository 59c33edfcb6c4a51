// Building elements, and updating the document in place. Every name reaches it as a text node, never as markup.

function create(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value !== "") node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

// el takes a class, or the attributes.
const el = (tag, about, ...children) => create(document.createElement(tag), typeof about === "string" ? { class: about } : about, children);
const svg = (tag, attributes, ...children) => create(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const keyed = (key, node) => create(node, { "data-key": key }, []);

const breakable = (name) => name.split(/(?<=\.)/).map((part) => [part, el("wbr", "")]);
const pill = (tone, text) => el("span", `pill ${tone}`, text);
const facts = (...rows) => el("dl", "", rows.filter(Boolean).map(([name, value, tone]) => [el("dt", "", name), el("dd", tone ?? "", value)]));
const section = (id, title, ...content) => keyed(id, el("section", { id }, el("h2", "", title), content));
const notice = (key, tone, title, ...content) => keyed(key, el("div", `notice ${tone}`, el("h3", "", title), content));
const folded = (key, title, ...content) => keyed(key, el("details", "muted", el("summary", "", title), content));

// patch gives parent these children. It keeps the nodes that are there already, and with them the
// focus, scroll positions and open details. It leaves selected text as it is, and reports whether it had to.
function patch(parent, children) {
  const selection = getSelection();
  const isSelected = (node) => !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
  const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  let held = false;

  function update(old, fresh) {
    if (old.isEqualNode(fresh)) return;
    if (old.nodeType === Node.TEXT_NODE) {
      if (isSelected(old)) held = true;
      else old.data = fresh.data;
      return;
    }
    for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    updateChildren(old, [...fresh.childNodes]);
  }

  function updateChildren(node, wanted) {
    const spare = Map.groupBy(node.childNodes, identity);
    const pairs = wanted.map((fresh) => [spare.get(identity(fresh))?.shift(), fresh]);
    const kept = new Set();
    for (const old of [...spare.values()].flat()) {
      if (old.textContent && isSelected(old)) kept.add(old);
      else old.remove();
    }
    held ||= kept.size > 0;
    let next = node.firstChild;
    for (const [old, fresh] of pairs) {
      while (kept.has(next)) next = next.nextSibling;
      if (old) update(old, fresh);
      if (old && old === next) next = next.nextSibling;
      else node.insertBefore(old ?? fresh, next);
    }
  }

  updateChildren(parent, children.flat().filter(Boolean));
  return held;
}
