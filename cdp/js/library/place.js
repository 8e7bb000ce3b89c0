// What a node inherits from its ancestors. Each read of a style is a call into Chrome, so what few nodes need is worked out when one asks.

/**
 * `bounds` is where it can show. `absolute`, `fixed` and `paint` keep the answers of the functions below.
 * @typedef {{outer?: Place, element: Element, style: CSSStyleDeclaration, display: string, box: Box, bounds: Bounds, absolute?: Bounds, fixed?: Bounds, paint?: string,
 *   layer?: Element, ghost?: boolean, mute?: boolean, inControl?: boolean, delegated?: boolean, whole?: boolean}} Place
 */

const TRANSPARENT = 'rgba(0, 0, 0, 0)';

/** The place that a walk starts in. @param {Element} element @param {CSSStyleDeclaration} style @param {Bounds} bounds @param {Box} view @returns {Place} */
const rootPlace = (element, style, bounds, view) =>
  ({ element, style, display: style.display, box: rectOf(element), bounds, absolute: bounds, fixed: { shown: view, reach: viewport() }, paint: 'rgb(255, 255, 255)' });

/**
 * An element's own place, and the one that it gives its children; undefined if it is not displayed.
 * @param {Element} element @param {Place} outer @param {Box} [measured] its box, if that is known
 */
function placesOf(element, outer, measured) {
  const style = getComputedStyle(element), { display } = style;
  if (display === 'none') return undefined;
  const { position } = style, box = display === 'contents' ? outer.box : measured ?? measure(element);
  const topmost = position !== 'static' && is(element, ':modal,:popover-open');
  const bounds = topmost ? pageBounds(viewport()) : position === 'fixed' || position === 'absolute' ? boundsWhen(position, outer) : outer.bounds;
  // Every field is named, so that all places have one shape, which V8 reads and copies far quicker.
  /** @type {Place} */
  const own = {
    outer, element, style, display, box, bounds, absolute: undefined, fixed: undefined, paint: undefined, layer: position === 'fixed' || topmost ? element : outer.layer,
    ghost: outer.ghost || erases(style, box, position), mute: outer.mute, inControl: outer.inControl, delegated: outer.delegated, whole: outer.whole,
  };
  const inside = boundsInside(own), delegated = outer.delegated || listensFor(element, PRESSES);
  return { own, inner: inside === bounds && delegated === outer.delegated ? own : { ...own, bounds: inside, delegated } };
}

/** The bounds of an element's content, given its own. @param {Place} own @returns {Bounds} */
function boundsInside({ element, style, display, box, bounds }) {
  if (/^(inline|contents|table-row.*)$/.test(display) || style.overflow === 'visible' || scrollsAsPage(element)) return bounds;
  const edge = { ...EVERYWHERE };
  if (style.overflowX !== 'visible') Object.assign(edge, { left: box.left, right: box.right });
  if (style.overflowY !== 'visible') Object.assign(edge, { top: box.top, bottom: box.bottom });
  const reach = overlap(bounds.reach, edge);
  const axes = scrollAxes(element, style);
  return { shown: overlap(bounds.shown, edge), reach: hasArea(reach) && (axes.x || axes.y) ? scrollRange(element, edge, axes) : reach };
}

/** The bounds of a child that is out of the flow. @param {'absolute' | 'fixed'} position @param {Place} place @returns {Bounds} */
function boundsWhen(position, place) {
  return place[position] ??= position === 'absolute' && place.style.position !== 'static' || anchorsFixed(place.style) ? place.bounds : boundsWhen(position, /** @type {Place} */ (place.outer));
}

/** The nearest background colour. @param {Place} place @returns {string} */
function paintOf(place) {
  if (place.paint) return place.paint;
  const colour = place.style.backgroundColor;
  return place.paint = colour === TRANSPARENT ? paintOf(/** @type {Place} */ (place.outer)) : colour;
}

/** Whether that colour is all that shows. Behind anything out of the normal flow there may be a picture that we know nothing of. @param {Place} place @returns {boolean} */
function isPlainlyPainted({ style, display, outer }) {
  if (!outer) return true;
  if (style.backgroundImage !== 'none') return false;
  if (style.backgroundColor !== TRANSPARENT) return style.backgroundColor.startsWith('rgb(');
  return style.position === 'static' && !display.endsWith('grid') && isPlainlyPainted(outer);
}
