// Ids for elements. An id remembers what its element was, so that a rebuilt twin is found again and a recycled node is refused.

/**
 * `key` is a text that tells the element's row from the others, found `levels` ancestors up. `lookalikes` says that others had the same label but for its digits.
 * @typedef {{ref: WeakRef<Element>, tag: string, label: string, lookalikes?: boolean, key?: string, levels?: number, touched?: boolean}} Identity
 */

/** @type {Map<number, Identity>} */
const identities = new Map();
/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();
let lastId = 0;

/** @param {Element} element */
function labelOf(element) {
  // Such content is a value or a whole pane, which changes while the element stays what it is.
  const varies = isField(element) || /^(combobox|textbox|slider|spinbutton)$/.test(ariaRole(element)) || element.querySelector(NATIVE_CONTROLS) || element.scrollHeight > element.clientHeight * 2 + 100;
  const text = varies ? (isField(element) ? givenName(element) || hintedName(element) : '') : piecesOf(element, 6).join(' ');
  const choice = is(element, '[type=radio],[type=checkbox],[type=submit],[type=button]') ? attr(element, 'value') : '';
  return [ariaRole(element), attr(element, 'aria-label'), text, attr(element, 'href'), isField(element) ? attr(element, 'name') : '', choice].join('|');
}

const withoutDigits = (/** @type {string} */ label) => label.replace(/\d+/g, '0');

/** @param {Element} element @param {Identity} identity */
function inSameRow(element, { key, levels = 0 }) {
  if (key === undefined) return true;
  const row = lineage(element)[levels];
  return Boolean(row) && piecesOf(row).includes(key);
}

/** @param {Element} element @param {Identity} identity */
function stillMeans(element, identity, label = labelOf(element)) {
  // The words around an editor's field are its own text.
  if (!inSameRow(element, identity) && !(identity.touched && editorSurface(element))) return false;
  if (label === identity.label || !identity.lookalikes && withoutDigits(label) === withoutDigits(identity.label)) return true;
  // A toggle changes its label when used, but does not take over another's.
  if (!identity.touched) return false;
  return identity.key !== undefined || ![...identities.values()].some((other) => other.label === label && other.ref.deref()?.isConnected);
}

/** @param {Element} element */
function idOf(element, label = labelOf(element)) {
  let id = idsByElement.get(element);
  const known = id && identities.get(id);
  if (id && known && known.ref.deref() === element && stillMeans(element, known, label)) return id;
  idsByElement.set(element, id = ++lastId);
  identities.set(id, { ref: new WeakRef(element), tag: tagOf(element), label });
  identities.delete(id - 20000);
  return id;
}

/** @param {Element[]} peers elements with one label @returns {{key?: string, levels: number}[]} */
function rowKeys(peers) {
  const chains = peers.map((peer) => lineage(peer).slice(0, 10));
  const shared = Map.groupBy(chains.flat(), (ancestor) => ancestor);
  const rows = chains.map((chain) => {
    const row = chain.findIndex((link) => is(link, 'tr,li,[role=row],[role=listitem]'));
    const alone = chain.findLastIndex((link) => shared.get(link)?.length === 1 && !is(link, 'html,body'));
    const levels = peers.length > 1 ? Math.max(alone, 0) : is(chain[0], 'a[href]:not([href^="#"])') ? 0 : Math.max(row, 0);
    if (!levels) return { levels, pieces: [] };
    const own = piecesOf(chain[0]);
    return { levels, pieces: piecesOf(chain[levels]).filter((piece) => !own.includes(piece)) };
  });
  const uses = Map.groupBy(rows.flatMap((row) => [...new Set(row.pieces)]), (piece) => piece);
  return rows.map(({ levels, pieces }) => {
    const telling = pieces.filter((piece) => uses.get(piece)?.length === 1);
    // Positions and times change while the row stays the same.
    return { levels, key: telling.find((piece) => !/^\W*\d{1,3}\W*$|\d:\d\d|\bago\b/.test(piece)) ?? (peers.length > 1 ? telling[0] : undefined) };
  });
}

/** Gives ids to the elements of a snapshot, and notes what each is now. @param {Element[]} elements */
function remember(elements) {
  const labels = elements.map(labelOf), ids = elements.map((element, i) => idOf(element, labels[i]));
  const entries = elements.map((element, i) => ({ element, identity: /** @type {Identity} */ (identities.get(ids[i])), label: labels[i] }));
  const shapes = Map.groupBy(entries, ({ label }) => withoutDigits(label));
  for (const [label, peers] of Map.groupBy(entries, (entry) => entry.label)) {
    const keys = rowKeys(peers.map((peer) => peer.element));
    const lookalikes = Number(shapes.get(withoutDigits(label))?.length) > 1;
    peers.forEach(({ identity }, i) => Object.assign(identity, keys[i], { label, lookalikes, touched: false }));
  }
  return ids;
}

/** @param {number} id @returns {Element} */
function elementOf(id) {
  const identity = identities.get(id) ?? refuse('is no longer on the page; take a new snapshot');
  const element = identity.ref.deref();
  if (element?.isConnected && stillMeans(element, identity)) return element;
  const twins = queryAll(CSS.escape(identity.tag)).filter((other) => labelOf(other) === identity.label && inSameRow(other, identity) && isShown(other));
  // One that was there all along, under an id of its own, is no twin unless its row says so.
  const [twin] = twins;
  const stranger = twin && identity.key === undefined && (identity.lookalikes && !/\d/.test(identity.label) || Number(idsByElement.get(twin)) < id);
  if (twins.length !== 1 || stranger) {
    refuse(element?.isConnected ? `has changed since the snapshot, and is now ${describe(element)}; take a new snapshot` : 'is no longer on the page; take a new snapshot');
  }
  identity.ref = new WeakRef(twin);
  if (!idsByElement.has(twin)) idsByElement.set(twin, id);
  return twin;
}

/** The element of an id that is about to be used. @param {number} id */
function touch(id) {
  const element = elementOf(id);
  /** @type {Identity} */ (identities.get(id)).touched = true;
  return element;
}
