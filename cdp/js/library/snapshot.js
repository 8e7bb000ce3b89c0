// The snapshot of one frame: the lines nearest to the screen, in reading order.

/** @type {Element[]} */
let suspectedHosts = [];

/**
 * @param {{view?: Box, budget: number, whole?: boolean, find?: string, root?: number}} options
 *   `budget` is in characters; `whole` and `find` walk past it.
 */
function snapshot({ view = viewport(), budget, whole = false, find = '', root }) {
  stopWatching();
  if (!document.documentElement) return { title: '', lines: [] };
  const walk = new Walk(overlap(view, viewport()));
  const items = walk.start(root ? elementOf(root) : document.documentElement, whole);
  if (find) walkMatches(walk, find);
  else walkNearest(walk, budget);

  const entries = flatten(items, 0, []);
  const overlay = root ? undefined : markCovered(entries);
  const listed = entries.filter((entry) => !(entry.covered && overlay?.opaque));
  // Where things can be dragged, any short text may be the place to drop them.
  const dragging = walk.dragging || listed.some(({ line }) => line?.control && !line.gap && line.role !== 'link' && /grab|move/.test(getComputedStyle(line.element).cursor));
  const hasUID = (/** @type {Line} */ line) => line.control || dragging && !line.gap && line.target && line.name.length < 80;
  const targets = listed.flatMap(({ line }) => (line && hasUID(line) ? /** @type {Element} */ (line.target) : []));
  const ids = remember(targets);
  suspectedHosts = walk.suspects.slice(0, 300);
  let next = 0;
  return {
    title: shortTitle(),
    type: document.contentType,
    suspects: suspectedHosts.length,
    overlay: Boolean(overlay),
    lines: listed.map(({ line, depth, covered, gap }) => (line ? {
      depth, covered, gap: Math.ceil(line.gap), role: line.role, name: line.name.toWellFormed(), state: line.state?.toWellFormed(), control: line.control,
      id: hasUID(line) ? ids[next++] : undefined,
      box: line.gap || !hasUID(line) ? undefined : line.box,
      frame: line.frame && { id: idOf(line.element), view: line.frame, ...placementOf(/** @type {HTMLElement} */ (line.element)) },
    } : { depth, gap: Math.ceil(gap ?? 0), unread: true })),
  };
}

/** @param {Walk} walk @param {number} budget */
function walkNearest(walk, budget) {
  while (walk.asides.length && walk.size < budget) {
    let nearest = 0;
    walk.asides.forEach((aside, i) => { if (aside.gap < walk.asides[nearest].gap) nearest = i; });
    walk.resume(walk.asides.splice(nearest, 1)[0]);
  }
}

/** Walks the blocks that may hold a text. @param {Walk} walk @param {string} text */
function walkMatches(walk, text) {
  const word = tidy(text).toLowerCase().split(' ').reduce((longest, next) => (next.length > longest.length ? next : longest));
  const named = ['aria-label', 'title', 'alt', 'href', 'role'].map((name) => `[${name}*="${CSS.escape(word)}" i]`).join();
  const says = (/** @type {string} */ words) => words.toLowerCase().includes(word);
  // A control's line holds more than its text: its role, its state, and words from elsewhere.
  const labelled = queryAll('label').flatMap((label) => (says(rawText(label)) || label.querySelector(named) || is(label, named) ? /** @type {HTMLLabelElement} */ (label).control ?? [] : []));
  const controls = queryAll('input,select,textarea,button').filter((control) =>
    says(`${controlRole(control)} ${stateOf(control, '')} ${isField(control) || !/[\p{L}\p{N}]/u.test(rawText(control)) ? `${hintedName(control)} ${attr(control, 'name')} ${iconName(control)}` : ''}`));
  const holders = new Set([...queryAll(`${named},iframe,frame,[aria-labelledby]`), ...labelled, ...controls, ...scopes().flatMap((scope) => ('host' in scope ? scope.host : []))].flatMap(lineage));
  for (let aside; (aside = walk.asides.pop());) {
    if (aside.nodes.some((node) => holders.has(/** @type {Element} */ (node)) || says(rawText(node)))) walk.resume(aside);
  }
}

/** An entry without a line stands for a block that was not walked. @typedef {{depth: number, line?: Line, gap?: number, covered?: boolean}} Entry */

/** @param {Item[]} items @param {number} depth @param {Entry[]} entries */
function flatten(items, depth, entries) {
  for (const item of items) {
    if ('role' in item) {
      entries.push({ depth, line: item });
      flatten(item.items ?? [], depth + 1, entries);
    } else if (item.walked) flatten(item.items, depth, entries);
    else entries.push({ depth, gap: item.gap });
  }
  return entries;
}

/** The element that lies over the whole viewport, if any. */
function backdrop() {
  // Chrome finds a tag several times quicker than a state.
  const modal = queryAll(document.fullscreenElement ? ':modal' : 'dialog:modal').at(-1);
  if (modal) return modal;
  const view = viewport();
  for (const [across, down] of [[0.02, 0.5], [0.98, 0.97]]) {
    const cover = lineage(elementAt(view.right * across, view.bottom * down)).find((element) =>
      /fixed|absolute/.test(getComputedStyle(element).position) && areaOf(overlap(rectOf(element), view)) > areaOf(view) * 0.9);
    if (cover) return cover;
  }
  return undefined;
}

/** Marks what lies behind a modal or its like. @param {Entry[]} entries */
function markCovered(entries) {
  const cover = backdrop();
  if (!cover) return undefined;
  const lines = entries.flatMap((entry) => entry.line ?? []);
  const exposed = new Set(lines.filter((line) => {
    if (holds(cover, line.element)) return true;
    const { x, y } = centreOf(line.box), hit = line.gap ? undefined : elementAt(x, y);
    return hit && hit !== cover && !holds(cover, hit) && (holds(line.element, hit) || line.layer && holds(line.layer, hit));
  }));
  const layers = new Set([...exposed].flatMap((line) => line.layer ?? []));
  const hidden = new Set(lines.filter((line) => !exposed.has(line) && !(line.layer && layers.has(line.layer))));
  if (![...hidden].some((line) => !line.gap) || getComputedStyle(cover).position === 'absolute' && !/^rgba\(.*, 0\.\d+\)$/.test(getComputedStyle(cover).backgroundColor)) return undefined;
  for (const entry of entries) entry.covered = entry.line ? hidden.has(entry.line) : undefined;
  const style = getComputedStyle(cover);
  return { opaque: style.backgroundColor.startsWith('rgb(') && style.opacity === '1' && areaOf(rectOf(cover)) > areaOf(viewport()) * 0.9 };
}

/** The suspects of the last snapshot, each given out once. */
function takeSuspects() {
  for (const host of suspectedHosts) probed.add(host);
  return suspectedHosts;
}

/** The frames that a person can see. */
const visibleFrames = () => queryAll('iframe,frame,object,embed').filter((frame) => frame.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && areaOf(rectOf(frame)) > 100).map((each) => idOf(each));
