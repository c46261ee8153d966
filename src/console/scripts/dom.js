// Builds elements, and brings the page up to date without disturbing whoever is using it. A string is always text.

const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit", "ontoggle", "onkeydown", "onblur"];

/**
 * @param {string} selector a tag and its classes, as in `p.note.bad`
 * @param {Attributes} [attributes] a `data-key` tells `update` which item of a list this is
 * @param {Child[]} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, attributes, children);
}

/**
 * @param {string} selector
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function svg(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {string[]} classes
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, classes, attributes, children) {
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (!child) return [];
  return [child instanceof Node ? child : document.createTextNode(child)];
}

/** @param {string} id an element of `index.html` */
export function slot(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes an element's content equal to `children`, but keeps the nodes that it has wherever it can. So focus, selected
 * text, what has been typed and what has been opened all stay as they are.
 *
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const focused = document.activeElement;
  const held = focused instanceof HTMLElement && parent.contains(focused);
  reconcile(parent, nodes(children));
  if (!held || document.activeElement === focused) return;
  // It has moved in its list, or is gone. The keyboard should not have to start again from the top of the page.
  const heir = focused.isConnected ? focused : parent.closest("[tabindex]");
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return [node.nodeName, node.id, node.classList[0], node.getAttribute("data-key")].join(" ");
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function reconcile(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const alike = spare.get(identity(node));
    if (alike) alike.push(node);
    else spare.set(identity(node), [node]);
  }
  const placed = wanted.map((fresh) => {
    const kept = spare.get(identity(fresh))?.shift();
    if (kept) patch(kept, fresh);
    return kept ?? fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of placed) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Node} kept
 * @param {Node} fresh
 */
function patch(kept, fresh) {
  if (!(kept instanceof Element && fresh instanceof Element)) {
    if (kept.nodeValue !== fresh.nodeValue) kept.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...kept.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === kept.getAttribute(name)) continue;
    if (value === null) kept.removeAttribute(name);
    else kept.setAttribute(name, value);
  }
  // Once a control has been used, its attributes no longer say what it shows.
  const choice = fresh instanceof HTMLSelectElement ? ["value"] : fresh instanceof HTMLInputElement ? ["checked"] : [];
  const properties = [...HANDLERS, ...choice].map((name) => [name, Reflect.get(fresh, name)]);
  reconcile(kept, [...fresh.childNodes]);
  for (const [name, value] of properties) if (Reflect.get(kept, name) !== value) Reflect.set(kept, name, value);
}

/** @param {string} text what a screen reader should say, without moving its place */
export function announce(text) {
  slot("announcer").textContent = text;
}
