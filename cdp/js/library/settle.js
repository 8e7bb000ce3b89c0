// What a frame is still doing because of an action.

const SIGN_CLASS = /spin|load(er|ing)|skeleton|shimmer|busy/i;
const SIGN_TEXT = /^\W*(?!waiting for your?\b)(\p{L}+ing|please wait|one moment)\b.{0,40}(…|\.\.\.)$/iu;
const PAINT_ONLY = /color|shadow|outline|background|filter|fill|stroke|radius|decoration|offset$|easing|composite/i;

/** Elements that changed while we watched. @type {Set<Element>} */
const changed = new Set();
let changeCount = 0, lastChange = 0, lastScroll = 0, watching = false;
/** When each busy sign was first seen. @type {Map<Element, number>} */
let signsSeen = new Map();
const libraryStart = Date.now();

const changes = new MutationObserver((records) => {
  changeCount++;
  lastChange = Date.now();
  for (const record of records.slice(-100)) {
    for (const node of [record.target, ...record.addedNodes].slice(0, 10)) {
      const element = node instanceof Element ? node : node.parentElement;
      if (element && changed.size < 300) changed.add(element);
    }
  }
});
const onScroll = () => { lastScroll = Date.now(); };

/** Chrome tells nothing of a `download` link until its server answers. @type {{at: number, event: NavigateEvent} | undefined} */
let downloadAsked;

/** @param {NavigateEvent} event */
function onNavigate(event) {
  if (event.downloadRequest !== null) downloadAsked = { at: Date.now(), event };
}

const INPUT_ENDS = ['pointerup', 'pointermove', 'keyup', 'input'];
/** Chrome draws at once after input, before we can ask. `changes` is how many that frame shows. @type {{at: number, drawn: Promise<void>, changes?: number} | undefined} */
let frameOfInput;

function onInput() {
  /** @type {typeof frameOfInput} */
  const frame = frameOfInput = { at: Date.now(), drawn: nextFrame() };
  requestAnimationFrame(() => { frame.changes = changeCount; });
}

/** Starts noticing changes, until the next snapshot. */
function startWatching() {
  if (watching) return;
  watching = true;
  for (const scope of scopes().slice(0, 300)) changes.observe(scope, { subtree: true, childList: true, attributes: true, characterData: true });
  addEventListener('scroll', onScroll, { capture: true, passive: true });
  navigation.addEventListener('navigate', onNavigate);
  for (const type of INPUT_ENDS) addEventListener(type, onInput, { capture: true, passive: true });
}

function stopWatching() {
  watching = false;
  changes.disconnect();
  changed.clear();
  removeEventListener('scroll', onScroll, true);
  navigation.removeEventListener('navigate', onNavigate);
  for (const type of INPUT_ENDS) removeEventListener(type, onInput, true);
  frameOfInput = undefined;
}

/** Resolves once the next frame has been drawn, and the page has run the tasks that were waiting, or has had a frame's time for them. @returns {Promise<void>} */
function nextFrame() {
  return new Promise((resolve) => {
    if (scriptless || !document.documentElement) return resolve();
    const observer = new IntersectionObserver(() => {
      observer.disconnect();
      scheduler.postTask(resolve, { priority: 'background' });
      setTimeout(resolve, 16);
    });
    observer.observe(document.documentElement);
    // Chrome draws no frames for what is out of sight.
    setTimeout(resolve, document.hidden ? 10 : window === window.top ? 400 : 120);
  });
}

/** @param {Animation} animation */
const animated = (animation) => /** @type {KeyframeEffect | null} */ (animation.effect)?.target;

/** Whether an animation will soon end with something else to see. @param {Animation} animation @param {number} since */
function isTransition(animation, since) {
  const effect = /** @type {KeyframeEffect} */ (animation.effect), target = animated(animation);
  if (!target || animation.playState !== 'running' || animation.timeline !== document.timeline || !(Number(effect.getComputedTiming().endTime) <= 1500)) return false;
  if (Date.now() - Number(animation.currentTime) < since - 40) return false;
  if (listensFor(target, ['transitionend', 'animationend'])) return true;
  const moves = effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => !PAINT_ONLY.test(property)));
  // Ripples and hover effects change nothing that a snapshot shows.
  const decoration = effect.pseudoElement && !effect.pseudoElement.startsWith('::view-transition') && effect.pseudoElement !== '::details-content' ||
    target.closest('a:hover,button:hover') || !rawText(target).trim() && !target.querySelector(`${NATIVE_CONTROLS},iframe,slot`) && areaOf(rectOf(target)) < areaOf(viewport()) / 4;
  return moves && !decoration;
}

/** A number field with arrows goes by the same name. @param {Element} element */
const isSpinner = (element) => /\bspinner\b/.test(attr(element, 'class') ?? '') && !element.parentElement?.querySelector(':scope > [role=spinbutton],:scope > * > [role=spinbutton]');

/** @param {Animation[]} animations @param {boolean} fresh whether the document itself is new */
function busySigns(animations, fresh) {
  const named = (/** @type {Element} */ element) => SIGN_CLASS.test(`${attr(element, 'class')} ${attr(element, 'id')}`);
  const all = document.getElementsByTagName('*');
  const candidates = fresh && all.length < 300 ? [...all] : [...changed];
  const signs = [
    ...queryAll('[aria-busy=true],progress:indeterminate,[role=progressbar]:not([aria-valuenow])'),
    ...animations.flatMap((animation) => {
      const target = animated(animation);
      return target && animation.effect?.getTiming().iterations === Infinity && lineage(target).slice(0, 3).some(named) ? target : [];
    }),
    ...candidates.filter((element) => element.childElementCount < 3 && (SIGN_TEXT.test(tidy(rawText(element).slice(0, 200))) && !is(element, 'option,a,pre,code') || !fresh && isSpinner(element))),
  ].filter((element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && !gapTo(rectOf(element), viewport()));
  signsSeen = new Map(signs.map((sign) => [sign, signsSeen.get(sign) ?? Date.now()]));
  return [...signsSeen.values()];
}

/** @param {boolean} fresh */
function loadWork(fresh) {
  if (!fresh) return [];
  if (document.readyState === 'loading' && location.protocol.startsWith('http') && window === window.top) return ['the page to be parsed'];
  const timing = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType('navigation')[0]);
  const parsedFor = performance.now() - (timing?.domContentLoadedEventEnd ?? 0);
  const refresh = parseFloat(document.querySelector('meta[http-equiv=refresh i][content*=url i]')?.getAttribute('content') ?? '');
  if (refresh <= 1 && parsedFor < refresh * 1000 + 600) return ['a redirect'];
  // A page that starts up on its load event gets a moment for its images.
  const starts = listensFor(window, ['load']) || document.body?.hasAttribute('onload');
  return document.readyState !== 'complete' && starts && parsedFor < 600 ? ['the load event'] : [];
}

/** When soft jobs were first seen without anything else. */
let softSince = 0;

/** Resolves once all that the last input did has been drawn. @param {number} since */
async function inputDrawn(since) {
  const frame = frameOfInput;
  frameOfInput = undefined;
  await frame?.drawn;
  if (!frame || frame.at < since || changeCount !== frame.changes || lastScroll >= frame.at) await nextFrame();
}

/**
 * @param {number} since the start of the action, by this page's clock @param {boolean} drawn whether to let a frame pass first
 * @param {boolean} [gotInput] whether this document got the action's last input, whose frame then counts @returns {Promise<string[]>}
 */
async function pendingWork(since, drawn, gotInput) {
  startWatching();
  const asked = Date.now();
  if (drawn) await (gotInput ? inputDrawn(since) : nextFrame());
  catchUp();
  const all = hookedJobs(since), pending = all.filter((job) => !job.startsWith('~'));
  if (pending.length) return pending;
  if (!all.length) softSince = 0;
  else if (Date.now() - Math.max(lastChange, softSince ||= Date.now()) < 60) return ['an animation'];
  const age = Date.now() - since, fresh = performance.timeOrigin >= since - 50;
  if (downloadAsked && downloadAsked.at >= since && !downloadAsked.event.defaultPrevented) pending.push('a download to begin');
  if (lastScroll >= asked && age < 1500) pending.push('scrolling');
  // Without the hook from the start, some of the page's work is out of sight, and only its effects show.
  if (!hookedEarly && age < 1000 && Date.now() - Math.max(lastChange, since, libraryStart) < 100) pending.push('changes to the page');
  const animations = scopes().slice(0, 300).flatMap((scope) => scope.getAnimations());
  if (age < 3000 && animations.some((animation) => isTransition(animation, since))) pending.push('an animation');
  if (busySigns(animations, fresh).some((seen) => seen >= since)) pending.push('a busy sign');
  return [...pending, ...loadWork(fresh)];
}
