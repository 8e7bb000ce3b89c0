// What Go may call. Each call first hears what the hook has found since the last.

/** @type {Record<string, Function>} */
const LIBRARY = Object.fromEntries(Object.entries({
  takeSuspects, visibleFrames, learn, pendingWork, nextFrame, startWatching,
  aim, aimThrough, mainPane, scrollEnd, guardPress, pointerArrived,
  fieldInfo, focusInfo, takeFocus, dropFocus, selectPart, planPicker, setValue, paste, planSelect, selectTook, selectOpen, setSelected, choicesOf, findOption, closesAtAClick, submitButton,
  query, showsText, boxOf, elementOf, beginRead, sameAsRead, readableHTML, htmlOf, documentBytes,
  cookieRejectControl, postsForm, idAt, screenTexts,
  // Chrome hands over one text in half the time that it takes for hundreds of objects.
  snapshotJSON: (/** @type {Parameters<typeof snapshot>[0]} */ options) => JSON.stringify(snapshot(options)),
  placement: (/** @type {number} */ id) => placementOf(/** @type {HTMLElement} */ (elementOf(id))),
  scrolledSince: (/** @type {number} */ since) => lastScroll >= since,
  park: () => { Reflect.set(globalThis, 'parkedLibrary', LIBRARY); },
  pressVerdict: () => verdict,
  bringToCentre: (/** @type {number} */ id) => {
    elementOf(id).scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    return nextFrame();
  },
  takesDrops: (/** @type {number} */ id) => lineage(elementOf(id)).some((element) => listensFor(element, ['drop'])),
  description: (/** @type {number} */ id) => describe(elementOf(id)),
  facts: () => ({ now: Date.now(), hookedEarly, url: location.href, origin: self.origin, title: shortTitle(), type: document.contentType, width: innerWidth, height: innerHeight, scale: devicePixelRatio }),
}).map(([name, /** @type {any} */ call]) => [name, (/** @type {any[]} */ ...args) => {
  catchUp();
  return /** @type {Function} */ (call)(...args);
}]));
