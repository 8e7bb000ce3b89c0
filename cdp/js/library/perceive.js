// Whether a person can see an element, and whether they would expect it to react.

/** @param {Element} element @param {Place} own @returns {Box | undefined} */
function seenBox(element, own) {
  if (own.style.visibility !== 'visible') return undefined;
  const boxes = hasArea(own.box) && own.display !== 'contents' ? [own.box] : paintedBoxes(element);
  return boxes.find((box) => hasArea(overlap(box, own.bounds.reach)));
}

/** @param {Text} text @param {Place} place @returns {Box | undefined} */
function legibleBox(text, place) {
  const { style, display, box, bounds, inControl, element } = place;
  if (style.visibility !== 'visible' || parseFloat(style.fontSize) < 3) return undefined;
  const colour = style.webkitTextFillColor;
  const clear = /^rgba\(.*, 0\)$/.test(colour) && !lineage(element).some((link) => getComputedStyle(link).backgroundClip === 'text');
  if ((clear || !inControl && colour === paintOf(place) && isPlainlyPainted(place) && !hasBacking(element)) && style.textShadow === 'none' && element instanceof HTMLElement) return undefined;
  const { reach } = bounds;
  const whole = hasArea(box) && box.left >= reach.left && box.top >= reach.top && box.right <= reach.right && box.bottom <= reach.bottom;
  if (whole && box.bottom - box.top < 200 && display !== 'contents' && !style.textIndent.startsWith('-')) return box;
  return textRects(text).map((rect) => overlap(rect, reach)).filter(hasArea).reduce((/** @type {Box | undefined} */ all, rect) => (all ? union(all, rect) : rect), undefined);
}

/** Whether something other than its ancestors' colours may be painted behind an element. @param {Element} element */
function hasBacking(element) {
  const chain = lineage(element), { x, y } = centreOf(rectOf(element));
  return document.elementsFromPoint(x, y).some((other) => !chain.includes(other) && !holds(element, other)) ||
    chain.slice(0, 4).some((link) => ['::before', '::after'].some((pseudo) => getComputedStyle(link, pseudo).position === 'absolute'));
}

/** @param {Element} element */
function isPlainlyVisible(element) {
  const box = rectOf(element);
  return hasArea(overlap(box, lineage(element).length && box.left < -500 ? pageBounds(viewport()).reach : EVERYWHERE)) && element.checkVisibility({ visibilityProperty: true }) &&
    !lineage(element).slice(0, 3).some((link) => {
      const style = getComputedStyle(link), outline = rectOf(link);
      return erases(style, outline) || style.overflow === 'hidden' && !hasArea(outline);
    });
}

/** Code editors and terminals draw their text themselves, and take keys in a field that cannot be seen. This is what is clicked instead. @param {Element} field */
function editorSurface(field) {
  if (!is(field, 'textarea,[role=textbox]:not(input,[contenteditable])') || is(field, '[tabindex^="-"]') || !field.checkVisibility({ visibilityProperty: true })) return undefined;
  const roomy = (/** @type {Element} */ element) => rectOf(element).width > 60 && rectOf(element).height > 12;
  if (roomy(field) && isPlainlyVisible(field)) return undefined;
  const surface = lineage(field).slice(1, 5).find(roomy);
  if (!surface || is(surface, 'html,body')) return undefined;
  const parts = [surface];
  for (let i = 0; i < parts.length && parts.length < 200; i++) parts.push(...[...parts[i].children].slice(0, 20));
  const fields = parts.filter((part) => part !== field && isField(part) && !is(part, '[tabindex^="-"]') && roomy(part));
  return !fields.some(isPlainlyVisible) && parts.some((part) => !isField(part) && getComputedStyle(part).cursor === 'text' && roomy(part)) ? surface : undefined;
}

const POINTING_CURSORS = words('pointer grab move col-resize row-resize ew-resize ns-resize zoom-in');

/**
 * The role of a plain element that reacts to the pointer, or "".
 * @param {Element} element @param {Place} own @param {Place} outer @param {ReturnType<typeof styleHints>} hints
 */
function reactionOf(element, own, outer, hints) {
  if (tagOf(element) === 'body' || tagOf(element) === 'html' || groupRole(element)) return '';
  const { cursor } = own.style;
  if (is(element, '[draggable=true]')) return 'clickable';
  if (POINTING_CURSORS.has(cursor) && cursor !== outer.style.cursor && !own.mute) return 'clickable';
  const heard = eventsHeard(element), listens = (/** @type {string[]} */ types) => heard.some((type) => types.includes(type));
  // A listener on a big or crowded element serves the things in it.
  const compact = () => areaOf(own.box) < areaOf(viewport()) / 2 && rawText(element).length < 600;
  const crowded = () => [...element.children].filter((child) => tidy(rawText(child))).length > 1 && hasLikeChildren(element);
  if (listens(PRESSES) && (tagOf(element) === 'canvas' || compact() && !crowded())) return 'clickable';
  if (listens(['drop', 'dragover']) && compact()) return 'dropzone';
  if (own.inControl) return '';
  const bare = () => compact() && !element.querySelector(NATIVE_CONTROLS);
  if (is(element, '[tabindex]:not([tabindex^="-"]),[aria-haspopup],[aria-expanded],[aria-sort],[aria-selected]') && bare() && !crowded()) return 'clickable';
  if (outer.delegated && (is(element, hints.reactive) || isListedChoice(element, outer)) && bare() && !crowded()) return 'clickable';
  return (listens(HOVERS) || is(element, hints.revealing)) && bare() && !crowded() ? 'hoverable' : '';
}

/** Whether an element is a list of like things, not one thing. @param {Element} element */
function hasLikeChildren(element) {
  if (is(element, ROW_SELECTOR)) return false;
  const children = [...element.children];
  const kinds = new Set(children.map((child) => `${tagOf(child)}.${child.classList[0]}`));
  return kinds.size === 1 && (is(children[0], 'li,tr,tbody') || children.length > 2 || children.every((child) => child.attributes.length > 0));
}

/** Whether a listener further up is likely to tell this element from its siblings. @param {Element} element @param {Place} outer */
function isListedChoice(element, outer) {
  if (listensFor(outer.element, PRESSES) && outer.element !== document.body && outer.element.children.length > 1 && hasLikeChildren(outer.element)) return true;
  if (tagOf(element) === 'tr' && lineage(element).slice(1, 3).some((link) => listensFor(link, PRESSES))) return true;
  return attributeNamesOf(element).some((name) =>
    /^(data-(action|click|toggle|bs-toggle|cmd|command|href|url|value|id)|ng-click|hx-(get|post|put|delete)|jsaction|wire:click|phx-click)$/.test(name));
}

/** Whether shapes in a drawing react one by one. @param {Element} svg */
const hasLiveShapes = (svg) => areaOf(rectOf(svg)) > 2500 && [...svg.querySelectorAll('*')].slice(0, 500).some((shape) => listensFor(shape, [...PRESSES, ...HOVERS]) || shape.hasAttribute('cursor'));

/** Elements that the browser was asked about. @type {WeakSet<Element>} */
const probed = new WeakSet();

/** A closed root that the parser made is unknown to the hook. Its host is a custom element, or takes room with nothing in it. @param {Element} element @param {Box} box */
function mayHideRoot(element, box) {
  if (probed.has(element) || rootOf(element) || !hasArea(box)) return false;
  const tag = tagOf(element);
  return tag.includes('-') || /^(div|span|section|article|aside|header|footer|main|nav|p)$/.test(tag) && !firstChildOf(element) && box.right - box.left > 40;
}
