// Rectangles, and where an element's content can show.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/** @typedef {{x: number, y: number}} Point */

/** @type {Box} */
const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** An element's box, for reading more than once: each side of a DOMRect is a call into Chrome. @param {Element} element @returns {Box} */
function measure(element) {
  const { left, top, right, bottom } = rectOf(element);
  return { left, top, right, bottom };
}

/** @param {Box} a @param {Box} b @returns {Box} */
const overlap = (a, b) => ({ left: Math.max(a.left, b.left), top: Math.max(a.top, b.top), right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom) });

/** @param {Box} a @param {Box} b @returns {Box} */
const union = (a, b) => ({ left: Math.min(a.left, b.left), top: Math.min(a.top, b.top), right: Math.max(a.right, b.right), bottom: Math.max(a.bottom, b.bottom) });

/** Boxes of one pixel are how pages hide things from the eye alone. @param {Box} box */
const hasArea = (box) => box.right - box.left > 1.5 && box.bottom - box.top > 1.5;

/** @param {Box} box */
const areaOf = (box) => (hasArea(box) ? (box.right - box.left) * (box.bottom - box.top) : 0);

/** @param {Box} box @returns {Point} */
const centreOf = (box) => ({ x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 });

/** How far a box lies outside a view; 0 if they meet. @param {Box} box @param {Box} view */
function gapTo(box, view) {
  const gap = Math.max(view.left - box.right, box.left - view.right, view.top - box.bottom, box.top - view.bottom);
  return gap < 0 ? 0 : gap + 1;
}

/** @returns {Box} */
const viewport = () => ({ left: 0, top: 0, right: visualViewport?.width ?? innerWidth, bottom: visualViewport?.height ?? innerHeight });

const pageScroller = () => document.scrollingElement ?? document.documentElement;

/** Whether an element's overflow belongs to the viewport instead. @param {Element} element */
const scrollsAsPage = (element) => element === document.documentElement ||
  element === document.body && getComputedStyle(document.documentElement).overflow === 'visible';

/** @param {Element} element @param {CSSStyleDeclaration} style */
function scrollAxes(element, style) {
  return {
    x: /auto|scroll/.test(style.overflowX) && element.scrollWidth > element.clientWidth + 1,
    y: /auto|scroll/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 1,
  };
}

/** All that scrolling can bring into a pane. @param {Element} pane @param {Box} box @param {{x: boolean, y: boolean}} axes @returns {Box} */
function scrollRange(pane, box, axes) {
  const style = getComputedStyle(pane);
  const spareX = axes.x ? Math.max(0, pane.scrollWidth - pane.clientWidth) : 0;
  const spareY = axes.y ? Math.max(0, pane.scrollHeight - pane.clientHeight) : 0;
  // A pane that starts at its far end counts its position downwards from zero.
  const backwardsX = style.direction === 'rtl' || style.flexDirection === 'row-reverse' || style.writingMode === 'vertical-rl';
  const backwardsY = style.flexDirection === 'column-reverse' && pane !== pageScroller();
  const before = { x: axes.x ? pane.scrollLeft + (backwardsX ? spareX : 0) : 0, y: axes.y ? pane.scrollTop + (backwardsY ? spareY : 0) : 0 };
  return { left: box.left - before.x, top: box.top - before.y, right: box.right + spareX - before.x, bottom: box.bottom + spareY - before.y };
}

/** `shown` is on screen now; `reach` can be brought there by scrolling. @typedef {{shown: Box, reach: Box}} Bounds */

/** @param {Box} shown @returns {Bounds} */
const pageBounds = (shown) => ({ shown, reach: scrollRange(pageScroller(), viewport(), { x: true, y: true }) });

/** @param {CSSStyleDeclaration} style */
const anchorsFixed = (style) => style.transform !== 'none' || style.translate !== 'none' || style.filter !== 'none' || /paint|layout|strict|content/.test(style.contain);

/** Whether a style hides an element with all that is in it. @param {CSSStyleDeclaration} style @param {Box} box */
function erases(style, box, position = style.position) {
  if (Number(style.opacity) < 0.02) return true;
  if (style.clipPath !== 'none' && /^(inset\((50|100)%|circle\(0|polygon\(0px 0px, 0px 0px, 0px 0px)/.test(style.clipPath)) return true;
  if (position !== 'absolute' && position !== 'fixed' || style.clip === 'auto') return false;
  const [top, right, bottom, left] = style.clip.slice(5).split(/,\s*/).map(parseFloat);
  return !hasArea({ left: left || 0, top: top || 0, right: Number.isNaN(right) ? box.right - box.left : right, bottom: Number.isNaN(bottom) ? box.bottom - box.top : bottom });
}

/** @param {Node} text */
function textRects(text) {
  const range = new Range();
  range.selectNodeContents(text);
  return [...range.getClientRects()];
}

/** Where an element is painted: its own line boxes or, if it has none, those of its content. @param {Element} element @returns {Box[]} */
function paintedBoxes(element) {
  if (element instanceof HTMLAreaElement) return areaBoxes(element);
  const own = [...element.getClientRects()].filter(hasArea);
  if (own.length) return own;
  const style = getComputedStyle(element);
  if (style.display === 'none' || style.overflow !== 'visible' && !/^(inline|contents)$/.test(style.display)) return [];
  return childrenOf(element).flatMap((child) => (child instanceof Element ? paintedBoxes(child) : textRects(child).filter(hasArea)));
}

/** @param {HTMLAreaElement} area */
function imageOf(area) {
  const map = area.closest('map');
  return [...document.images].find((image) => image.useMap === `#${map?.name || map?.id}`);
}

/** @param {HTMLAreaElement} area @returns {Box[]} */
function areaBoxes(area) {
  const image = imageOf(area);
  if (!image) return [];
  const box = rectOf(image);
  let numbers = area.coords.split(/[\s,]+/).filter(Boolean).map(Number);
  if (/^circ/i.test(area.shape)) numbers = [numbers[0] - numbers[2], numbers[1] - numbers[2], numbers[0] + numbers[2], numbers[1] + numbers[2]];
  if (numbers.length < 4) return [box];
  const xs = numbers.filter((_, i) => i % 2 === 0), ys = numbers.filter((_, i) => i % 2);
  return [{ left: box.left + Math.min(...xs), top: box.top + Math.min(...ys), right: box.left + Math.max(...xs), bottom: box.top + Math.max(...ys) }];
}

/** @param {Element} element */
function isShown(element) {
  const painted = element instanceof HTMLAreaElement ? imageOf(element) : lineage(element).find((link) => getComputedStyle(link).display !== 'contents');
  return Boolean(painted?.checkVisibility({ visibilityProperty: true })) && paintedBoxes(element).length > 0;
}

/** Where a frame's viewport lies in this one, and at what scale. @param {HTMLElement} frame */
function placementOf(frame) {
  const box = rectOf(frame), style = getComputedStyle(frame);
  const scaleX = box.width / frame.offsetWidth || 1, scaleY = box.height / frame.offsetHeight || 1;
  return {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft)) * scaleX,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop)) * scaleY,
    scaleX, scaleY,
  };
}
