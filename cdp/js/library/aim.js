// Finds the point at which the pointer reaches an element, or what must happen first.

/**
 * One of: a point; a point with the wheel turn to make there; an obstacle, which `lasting` says will not clear by itself.
 * @typedef {{point?: Point, wheel?: Point, obstacle?: string, lasting?: boolean, scrolled?: boolean}} Aim
 */

const SAMPLES = [0.5, 0.25, 0.75, 0.08, 0.92].flatMap((y, _, all) => all.map((x) => ({ x, y }))).sort((a, b) => Math.hypot(a.x - 0.5, a.y - 0.5) - Math.hypot(b.x - 0.5, b.y - 0.5));
/** Where in its pane a covered target is put, try by try, to get it out from under bars. */
const CLEARINGS = [0.5, 0.75, 0.25, 0.92, 0.08];

/** Where the wheel turn of the last aim should take a pane. @type {{pane: Element} & Point | undefined} */
let wheelGoal;

/** @param {Box} box */
const samplesOf = (box) => SAMPLES.map(({ x, y }) => ({ x: box.left + (box.right - box.left) * x, y: box.top + (box.bottom - box.top) * y }));

/** The panes that move an element when they scroll, innermost first, ending with the page. @param {Element} element */
function panesOf(element) {
  const panes = [];
  let { position } = getComputedStyle(element);
  for (const ancestor of lineage(parentOf(element))) {
    const style = getComputedStyle(ancestor);
    if (position === 'fixed' && !anchorsFixed(style) || position === 'absolute' && style.position === 'static' && !anchorsFixed(style)) continue;
    if (style.overflow !== 'visible' && !/^(inline|contents)$/.test(style.display) && !scrollsAsPage(ancestor)) panes.push(ancestor);
    position = style.position;
    if (position !== 'static' && is(ancestor, ':modal,:popover-open')) break;
  }
  return position === 'fixed' ? panes : [...panes, pageScroller()];
}

/** @param {Element} pane @returns {Box} */
const paneBox = (pane) => (pane === pageScroller() ? viewport() : rectOf(pane));

/** As much of a scroll as a pane has room for. @param {Element} pane @param {Point} delta @returns {Point | undefined} */
function roomFor(pane, delta) {
  const axes = pane === pageScroller() ? { x: true, y: true } : scrollAxes(pane, getComputedStyle(pane));
  const range = scrollRange(pane, { left: 0, top: 0, right: 0, bottom: 0 }, axes);
  const x = Math.trunc(Math.min(Math.max(delta.x, range.left), range.right)), y = Math.trunc(Math.min(Math.max(delta.y, range.top), range.bottom));
  return x || y ? { x, y } : undefined;
}

/** A point at which the wheel moves this pane and nothing in it. @param {Element} pane @param {Point} delta */
function wheelPoint(pane, delta) {
  return samplesOf(overlap(paneBox(pane), viewport())).find(({ x, y }) => {
    const hit = elementAt(x, y);
    if (!hit || is(hit, 'iframe,frame,embed,object,canvas,select,input[type=number]')) return false;
    const under = [...hit === pane || scrollAxes(hit, getComputedStyle(hit)).y ? [hit] : [], ...panesOf(hit), pageScroller()];
    return under.find((other) => roomFor(other, delta)) === pane;
  });
}

/**
 * The next scroll that brings a box of an element to a height in its pane, outer panes first.
 * @param {Element} element @param {Box} box @param {number | undefined} height a share of the pane, or undefined if any place in view will do
 * @returns {Aim | undefined}
 */
function approach(element, box, height) {
  const panes = panesOf(element);
  const moves = [];
  for (const pane of panes) {
    const frame = paneBox(pane), at = centreOf(box), visible = overlap(box, frame);
    const inView = (/** @type {'left' | 'top'} */ from, /** @type {'right' | 'bottom'} */ to) => visible[to] - visible[from] >= Math.min(box[to] - box[from], 16, frame[to] - frame[from]) - 0.5;
    const wanted = {
      x: inView('left', 'right') ? 0 : at.x - centreOf(frame).x,
      y: height === undefined && inView('top', 'bottom') ? 0 : at.y - (frame.top + (frame.bottom - frame.top) * (height ?? 0.5)),
    };
    const delta = roomFor(pane, wanted);
    if (delta) moves.push({ pane, delta });
    const { x = 0, y = 0 } = delta ?? {};
    box = overlap({ left: box.left - x, right: box.right - x, top: box.top - y, bottom: box.bottom - y }, frame);
    if (!hasArea(box)) return undefined;
  }
  const move = moves.at(-1);
  if (!move) return undefined;
  const point = wheelPoint(move.pane, move.delta);
  // Input finds its way into a frame by the last picture drawn, so there the frame after the scroll is needed too.
  const direct = window === window.top && !FRAME_TAGS.has(tagOf(element));
  wheelGoal = point && direct ? { pane: move.pane, x: move.pane.scrollLeft + move.delta.x, y: move.pane.scrollTop + move.delta.y } : undefined;
  if (point) return { point, wheel: move.delta };
  move.pane.scrollBy({ left: move.delta.x, top: move.delta.y, behavior: 'instant' });
  return { scrolled: true };
}

/** What takes the pointer for an element: itself and its labels, or the editor that it serves. @param {Element} element */
function surfacesOf(element) {
  const editor = editorSurface(element);
  return editor ? [editor] : (isPlainlyVisible(element) ? [element, ...labelsOf(element)] : [...labelsOf(element), element]).filter(isShown);
}

/** 2 if the pointer on hit operates element, 1 if it operates a control inside it, else 0. @param {Element} element @param {Element | undefined} hit */
function reaches(element, hit) {
  const chain = lineage(hit), surfaces = [element, ...labelsOf(element), editorSurface(element)];
  const at = chain.findIndex((link) => surfaces.includes(link));
  if (at >= 0) return chain.slice(0, at).some((link) => is(link, 'a[href],button,input,select,textarea,[role=button]')) ? 1 : 2;
  if (!hit) return 0;
  // Text that takes no pointer itself is pressed through the control around it, and a field through the decoration on it.
  if (getComputedStyle(element).pointerEvents === 'none' && !controlRole(element) && holds(hit, element) && hit !== document.documentElement && hit !== document.body) return 2;
  const wrapper = lineage(element).slice(1, 4).find((link) => chain.includes(link));
  const decorates = wrapper && isField(element) && rectOf(wrapper).height < Math.max(rectOf(element).height * 2, 64) && !chain.slice(0, chain.indexOf(wrapper)).some(controlRole);
  return decorates && wrapper.querySelectorAll('input,select,textarea').length === 1 ? 1 : 0;
}

/** @param {Element} blocker */
function coveredBy(blocker) {
  const chain = lineage(blocker);
  const layer = chain.find((link) => /fixed|sticky/.test(getComputedStyle(link).position)) ?? blocker;
  return `is covered by ${describe(layer)}; close that or scroll, then retry`;
}

/**
 * @param {Element} element @param {Box[]} boxes @param {(box: Box) => Point[]} sample
 * @param {number} tries how often the element was found covered @param {boolean} wheelWorks @returns {Aim}
 */
function aimAt(element, boxes, sample, tries, wheelWorks) {
  const clip = panesOf(element).map(paneBox).reduce(overlap, viewport());
  const visible = boxes.map((box) => overlap(box, clip)).filter(hasArea);
  /** @type {Element | undefined} */
  let blocker;
  /** @type {Point | undefined} */
  let second;
  for (const point of visible.flatMap(sample)) {
    const hit = elementAt(point.x, point.y), reach = reaches(element, hit);
    if (reach === 2) return { point };
    if (reach === 1) second ??= point;
    else blocker ??= hit;
  }
  if (second) return { point: second };
  const walled = blocker && backdrop() && !holds(/** @type {Element} */ (backdrop()), element);
  const step = walled || tries > CLEARINGS.length ? undefined : approach(element, boxes[0], blocker ? CLEARINGS[tries % CLEARINGS.length] : undefined);
  if (step && (wheelWorks || step.scrolled)) return { ...step, obstacle: blocker && coveredBy(blocker) };
  if (!wheelWorks && !walled && tries < 2 || !blocker && !step && !tries) {
    // The wheel cannot move a pane whose overflow is hidden.
    element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
    return { scrolled: true, obstacle: 'is out of view and could not be scrolled to' };
  }
  if (blocker && holds(blocker, element)) return { obstacle: 'takes no pointer input; use another control' };
  return { obstacle: blocker ? coveredBy(blocker) : 'is out of view and could not be scrolled to; open the part of the page that holds it' };
}

/** @param {number} id @param {{enabled?: boolean, tries: number, wheelWorks: boolean}} options @returns {Aim} */
function aim(id, { enabled, tries, wheelWorks }) {
  startWatching();
  const element = touch(id);
  if (enabled && isDisabled(element)) return { obstacle: 'is disabled; do what the page asks for first', lasting: true };
  const surfaces = surfacesOf(element);
  if (!surfaces.length) return { obstacle: 'is hidden; open the part of the page that holds it', lasting: true };
  const result = aimAt(editorSurface(element) ?? element, surfaces.flatMap(paintedBoxes), samplesOf, tries, wheelWorks);
  if (result.point && !result.wheel) aimed = { element, point: result.point };
  return result;
}

/** Carries a point of a child frame into this one. @param {number} frameId @param {Point} inner @param {{tries: number, wheelWorks: boolean}} options @returns {Aim} */
function aimThrough(frameId, inner, { tries, wheelWorks }) {
  startWatching();
  const frame = /** @type {HTMLElement} */ (elementOf(frameId)), at = placementOf(frame);
  if (!isShown(frame)) return { obstacle: 'is in a hidden frame; open the part of the page that holds it', lasting: true };
  const x = at.x + inner.x * at.scaleX, y = at.y + inner.y * at.scaleY;
  return aimAt(frame, [{ left: x - 1, top: y - 1, right: x + 1, bottom: y + 1 }], () => [{ x, y }], tries, wheelWorks);
}

/** The pane that a scroll with no target should move, as a point for the wheel. @param {Point} delta @returns {{point?: Point, frame?: number}} */
function mainPane(delta) {
  startWatching();
  const view = viewport(), cover = backdrop();
  /** @type {Map<Element, number>} */
  const votes = new Map();
  for (const { x, y } of samplesOf(view)) {
    const hit = elementAt(x, y);
    if (!hit) continue;
    const pane = FRAME_TAGS.has(tagOf(hit)) ? hit : [hit, ...panesOf(hit)].find((other) => other !== pageScroller() && scrollAxes(other, getComputedStyle(other))[delta.y ? 'y' : 'x']);
    if (pane) votes.set(pane, (votes.get(pane) ?? 0) + 1);
  }
  const [pane, count = 0] = [...votes].sort((a, b) => b[1] - a[1])[0] ?? [];
  const page = pageScroller();
  const locked = [document.documentElement, document.body].some((element) => element && scrollsAsPage(element) && /hidden|clip/.test(getComputedStyle(element).overflowY));
  const pageScrolls = !locked && (delta.y ? page.scrollHeight > innerHeight + 40 : page.scrollWidth > innerWidth + 40);
  const chosen = pane && (!pageScrolls || cover || count > SAMPLES.length * 0.6 && roomFor(pane, delta)) ? pane : page;
  const middle = centreOf(overlap(paneBox(chosen), view));
  return { point: FRAME_TAGS.has(tagOf(chosen)) ? middle : wheelPoint(chosen, delta) ?? middle };
}

/** Resolves when a pane is where the aim wanted it, or nothing has scrolled for a frame. @param {number} since @returns {Promise<boolean>} whether anything scrolled */
async function scrollEnd(since) {
  const goal = wheelGoal;
  wheelGoal = undefined;
  const arrived = () => goal && lastScroll >= since && Math.hypot(goal.pane.scrollLeft - goal.x, goal.pane.scrollTop - goal.y) < 1;
  for (let frames = 0; frames < 40; frames++) {
    const before = lastScroll;
    await nextFrame();
    if (arrived() || lastScroll === before && (lastScroll >= since || frames > 2)) break;
  }
  return lastScroll >= since;
}
