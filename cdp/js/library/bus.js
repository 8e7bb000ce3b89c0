// The library's side of the talk with the hook in the page's world.

/** Event types that each node listens for. @type {WeakMap<EventTarget, Set<string>>} */
const listeners = new WeakMap();
const nodeSlot = new MouseEvent(`${BUS}-hello`);

/** @param {Event} question @param {(answer: string) => void} onAnswer */
function ask(question, onAnswer) {
  const hear = (/** @type {any} */ event) => onAnswer(event.detail);
  performance.addEventListener(`${BUS}-answer`, hear);
  performance.dispatchEvent(question);
  performance.removeEventListener(`${BUS}-answer`, hear);
}

/** @param {any} node @param {string} fact an event type, or "root" */
function learn(node, fact) {
  if (fact === 'root') addRoot(node);
  else listeners.set(node, (listeners.get(node) ?? new Set()).add(fact));
}

const scriptless = matchMedia('(scripting: none)').matches;

/** Whether the hook has seen this document from its start. */
let hookedEarly = scriptless;
ask(nodeSlot, (answer) => { hookedEarly = answer === 'early'; });

function catchUp() {
  ask(new Event(`${BUS}-findings`), (fact) => learn(nodeSlot.relatedTarget, fact));
}

/** @param {number} since */
function hookedJobs(since) {
  let lines = '';
  ask(new CustomEvent(`${BUS}-jobs`, { detail: since }), (answer) => { lines = answer; });
  return lines.split('\n').filter(Boolean);
}

/** The types of event that a node listens for, by script or by attribute. @param {EventTarget} node */
function eventsHeard(node) {
  const added = listeners.get(node), types = added ? [...added] : [];
  if (node instanceof Element) for (const name of attributeNamesOf(node)) if (name.startsWith('on')) types.push(name.slice(2));
  return types;
}

/** @param {EventTarget} node @param {string[]} types */
const listensFor = (node, types) => eventsHeard(node).some((type) => types.includes(type));
