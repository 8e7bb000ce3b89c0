// Finds elements by selector, by their words or by their place.

/** @param {string} selector CSS, or XPath */
function selectAll(selector) {
  try {
    if (!/^(xpath=|\(*\.{0,2}\/)/.test(selector)) return queryAll(selector.replace(/^css=/, ''));
    const found = document.evaluate(selector.replace(/^xpath=/, ''), document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, i) => /** @type {Node} */ (found.snapshotItem(i))).flatMap((node) => (node instanceof Element ? node : node.parentElement ?? []));
  } catch {
    return refuse('is not valid CSS or XPath; mend it, or use a uid from the snapshot');
  }
}

/** The innermost elements that say a text: controls before others, and whole matches before partial ones. @param {string} text */
function elementsSaying(text) {
  const wanted = tidy(text).toLowerCase();
  const said = (/** @type {Element} */ element) => tidy(rawText(element)).toLowerCase();
  /** @param {Element} element @returns {Element[]} */
  const innermost = (element) => {
    if (SKIPPED_TAGS.has(tagOf(element)) || !said(element).includes(wanted)) return [];
    const inner = [...element.querySelectorAll(':scope > *')].flatMap(innermost);
    return inner.length || [...element.querySelectorAll(':scope > script,:scope > style,:scope > head')].some((code) => said(code).includes(wanted)) ? inner : [element];
  };
  const named = queryAll('[aria-label],[title],[alt],[placeholder],input').filter((element) => (givenName(element) || hintedName(element)).toLowerCase() === wanted);
  const found = [...scopes().flatMap((scope) => [...scope.children].flatMap(innermost)), ...named].filter((element) => surfacesOf(element).length).map((element) => {
    const owner = lineage(element).slice(0, 5).find((link) => controlRole(link) || link instanceof HTMLLabelElement && link.control);
    const control = owner instanceof HTMLLabelElement ? owner.control : owner;
    return { element: control ?? element, rank: (named.includes(element) || said(element) === wanted ? 2 : 0) + (control ? 1 : 0) };
  });
  const best = Math.max(...found.map(({ rank }) => rank));
  const equals = new Set(found.filter(({ rank }) => rank === best).map(({ element }) => element));
  // A title and the words inside its element name one thing.
  return [...equals].filter((element) => !lineage(element).slice(1, 4).some((outer) => equals.has(outer)));
}

/** @param {{selector?: string, text?: string}} target @returns {{shown: {id: number, description: string}[], count: number, hidden: number}} `hidden` is the id of a match that does not show, or 0 */
function query({ selector, text = '' }) {
  const all = selector ? selectAll(selector) : elementsSaying(text);
  let shown = all.slice(0, 500).filter((element) => surfacesOf(element).length);
  const cover = shown.length > 1 && backdrop();
  if (cover && shown.some((element) => holds(cover, element))) shown = shown.filter((element) => holds(cover, element));
  return { shown: shown.slice(0, 5).map((element) => ({ id: idOf(element), description: describe(element) })), count: shown.length, hidden: all.length ? idOf(all[0]) : 0 };
}

/** @param {string} text */
function showsText(text) {
  const wanted = tidy(text).toLowerCase();
  return scopes().some((scope) => [...scope.children].some((child) =>
    child instanceof HTMLElement && tidy(rawText(child)).length && isShown(child) && tidy(child.innerText).toLowerCase().includes(wanted)));
}

/** An element's box in this frame's viewport. @param {number} id */
function boxOf(id) {
  const boxes = surfacesOf(elementOf(id)).slice(0, 1).flatMap(paintedBoxes);
  const { left, top, right, bottom } = boxes.length ? boxes.reduce(union) : refuse('is hidden; open the part of the page that holds it');
  return { left, top, right, bottom };
}

/** The id of the element at a point, or 0. @param {Point} point */
function idAt({ x, y }) {
  const hit = elementAt(x, y);
  return hit ? idOf(hit) : 0;
}
