// The library runs in an isolated world of each frame. This part reads the tree as it is rendered: through shadow roots and slots.

/**
 * A form's fields shadow its own members (`<input name="children">`), so these go to the prototype.
 * @param {{prototype: object}} type @param {string} name @returns {(self: any, ...args: any[]) => any}
 */
function member(type, name) {
  const { get, value } = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(type.prototype, name));
  return Function.prototype.call.bind(get ?? value);
}

/** @type {(element: Element) => string} */
const tagOf = member(Element, 'localName');
/** @type {(element: Element, name: string) => string | null} */
const attr = member(Element, 'getAttribute');
/** @type {(element: Element) => string[]} */
const attributeNamesOf = member(Element, 'getAttributeNames');
/** @type {(element: Element, selector: string) => boolean} */
const is = member(Element, 'matches');
/** @type {(element: Element) => DOMRect} */
const rectOf = member(Element, 'getBoundingClientRect');
/** @type {(node: Node) => string} */
const rawText = member(Node, 'textContent');
const parentNodeOf = member(Node, 'parentNode');
const firstChildOf = member(Node, 'firstChild');
const nextSiblingOf = member(Node, 'nextSibling');
const openRootOf = member(Element, 'shadowRoot');

/** Shadow roots that the hook or the browser told us of, by host. @type {WeakMap<Element, ShadowRoot>} */
const rootsByHost = new WeakMap();
/** @type {Set<WeakRef<ShadowRoot>>} */
const rootRefs = new Set();

/** @param {ShadowRoot} root */
function addRoot(root) {
  if (!rootsByHost.has(root.host)) rootRefs.add(new WeakRef(root));
  rootsByHost.set(root.host, root);
  return root;
}

/** @param {Element} element @returns {ShadowRoot | undefined} */
function rootOf(element) {
  const open = openRootOf(element);
  return open ? addRoot(open) : rootsByHost.get(element);
}

/** The document and every known shadow root in it. @returns {(Document | ShadowRoot)[]} */
function scopes() {
  /** @type {(Document | ShadowRoot)[]} */
  const found = [document];
  for (const ref of rootRefs) {
    const root = ref.deref();
    if (!root) rootRefs.delete(ref);
    else if (root.isConnected) found.push(root);
  }
  return found;
}

/** @param {Document | ShadowRoot} scope @param {string} selector */
function queryIn(scope, selector) {
  const found = [];
  // An index is several times quicker than a NodeList's iterator.
  for (let list = scope.querySelectorAll(selector), i = 0, { length } = list; i < length; i++) found.push(list[i]);
  return found;
}

/** @param {string} selector */
const queryAll = (selector) => scopes().flatMap((scope) => queryIn(scope, selector));

/** @type {WeakMap<Node, Map<string, Element[]>>} */
let keptMatches = new WeakMap();
const markupChanges = new MutationObserver(dropMatches);

function dropMatches() {
  keptMatches = new WeakMap();
  markupChanges.disconnect();
}

/** As `queryAll`, but searches again only once the markup has changed. @param {string} selector */
function queryMarkup(selector) {
  if (selector.includes(':')) return queryAll(selector); // a state such as :checked changes no markup
  if (markupChanges.takeRecords().length) dropMatches();
  return scopes().flatMap((scope) => {
    const kept = keptMatches.get(scope) ?? new Map();
    if (!kept.size) markupChanges.observe(scope, { subtree: true, childList: true, attributes: true });
    if (!kept.has(selector)) keptMatches.set(scope, kept.set(selector, queryIn(scope, selector)));
    return /** @type {Element[]} */ (kept.get(selector));
  });
}

/** @param {Element} element @returns {Node[]} */
function childrenOf(element) {
  if (element instanceof HTMLSlotElement && element.assignedNodes().length) return element.assignedNodes();
  const children = [];
  for (let child = firstChildOf(rootOf(element) ?? element); child; child = nextSiblingOf(child)) children.push(child);
  if (element instanceof HTMLDetailsElement && !element.open) return children.filter((child) => child.localName === 'summary').slice(0, 1);
  return children;
}

/** @param {Node} node @returns {Element | undefined} */
function parentOf(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return undefined;
  const slots = rootOf(parent)?.querySelectorAll('slot');
  return slots && [...slots].find((slot) => slot.assignedNodes().includes(node)) || parent;
}

/** An element and its ancestors, innermost first. @param {Element | undefined} element */
function lineage(element) {
  const chain = [];
  for (; element; element = parentOf(element)) chain.push(element);
  return chain;
}

/** @param {Element} outer @param {Element | undefined} inner */
const holds = (outer, inner) => lineage(inner).includes(outer);

/** @param {number} x @param {number} y @returns {Element | undefined} */
function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y) ?? undefined;
  for (;;) {
    const inner = hit && rootOf(hit)?.elementFromPoint(x, y);
    if (!inner || inner === hit || holds(inner, hit)) return hit;
    hit = inner;
  }
}

function focusedElement() {
  let active = document.activeElement ?? document.body;
  for (let inner; (inner = active && rootOf(active)?.activeElement);) active = inner;
  return active;
}

/** @param {string | null | undefined} text */
function tidy(text) {
  if (!text) return '';
  // Most texts need only their ends cut, and a test is far quicker than a replacement.
  return (/[^\S ]| {2}|[\u200b\u00ad\u0085]/.test(text) ? text.replace(/[\u200b\ufeff\u00ad]/g, '').replace(/[\s\u0085]+/g, ' ') : text).trim();
}

/** @param {string} text @param {number} limit */
const shorten = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1).toWellFormed()}…` : text);

/** @param {Element} element */
const holdsWords = (element) => !/^(script|style|select|textarea|template|noscript)$/.test(tagOf(element));

/** The start of the text under an element, whether shown or not, with words whole where inline markup splits them. @param {Element} element */
function wordsOf(element) {
  let text = '';
  const read = (/** @type {Node} */ node) => {
    if (node instanceof Text) text += node.data.replace(/\s+/g, ' ');
    if (!(node instanceof Element)) return;
    const space = tagOf(node) !== 'br' && /^(inline|contents)$/.test(getComputedStyle(node).display) ? '' : ' ';
    text += space;
    if (holdsWords(node)) for (const child of childrenOf(node)) if (text.length < 1000) read(child);
    text += space;
  };
  read(element);
  return tidy(text);
}

/** The texts under a node, whether shown or not, without the contents of fields. @param {Node} node @param {number} [limit] @param {string[]} [pieces] */
function piecesOf(node, limit = 40, pieces = []) {
  if (node instanceof Text) {
    const text = tidy(node.data);
    if (text) pieces.push(text);
  } else if (node instanceof Element && holdsWords(node)) {
    for (const child of childrenOf(node)) if (pieces.length < limit) piecesOf(child, limit, pieces);
  }
  return pieces;
}

/** Ends a call with a message for the caller. @param {string} message @returns {never} */
function refuse(message) {
  throw message;
}
