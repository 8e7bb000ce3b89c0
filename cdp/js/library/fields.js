// What the keyboard needs to know of a field, before and after it types.

/** @param {Element} element @returns {'text' | 'editor' | 'picker' | 'select' | 'toggle' | 'file' | 'other'} */
function fieldKind(element) {
  if (element instanceof HTMLSelectElement) return 'select';
  if (checkedState(element) !== undefined) return 'toggle';
  if (element instanceof HTMLInputElement) {
    if (VALUE_FORMATS[element.type] || element.type === 'range') return 'picker';
    return element.type === 'file' ? 'file' : INPUT_ROLES[element.type] === 'button' ? 'other' : 'text';
  }
  if (element instanceof HTMLTextAreaElement) return 'text';
  return element instanceof HTMLElement && element.isContentEditable === true || 'editContext' in element && element.editContext ? 'editor' : 'other';
}

/** The field that an element stands for: itself, its label's control, or the only one in it. @param {Element} element */
function fieldFor(element) {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  if (fieldKind(element) !== 'other') return element;
  const inner = [...(rootOf(element) ?? element).querySelectorAll('input:not([type=hidden]),select,textarea,[contenteditable]:not([contenteditable=false])')];
  return inner.length === 1 && (isShown(inner[0]) || fieldKind(inner[0]) === 'file') ? inner[0] : element;
}

/** @param {Element} element */
function fieldState(element) {
  const input = /** @type {HTMLInputElement} */ (element), kind = fieldKind(element);
  const editing = kind === 'editor' && lineage(element).find(isEditor) || element;
  return {
    id: idOf(element), kind, type: element instanceof HTMLInputElement ? input.type : '', role: controlRole(element), description: describe(element),
    value: fieldValue(editing).toWellFormed(), checked: checkedState(element), password: kind === 'text' && isPassword(element),
    disabled: isDisabled(element), readOnly: is(element, '[readonly],[aria-readonly=true]'), focused: focusedElement() === editing,
    maxLength: input.maxLength, multiple: input.multiple === true, drawn: Boolean(editorSurface(element)), oneLine: is(element, '[aria-multiline=false]'),
    frame: FRAME_TAGS.has(tagOf(element)), popup: is(element, '[role=combobox],[role=listbox],[aria-haspopup]:not([aria-haspopup=false]),[aria-expanded],[aria-autocomplete]'),
  };
}

/** @param {number} id */
function fieldInfo(id) {
  startWatching();
  return fieldState(fieldFor(touch(id)));
}

function focusInfo() {
  startWatching();
  return fieldState(focusedElement() ?? document.documentElement);
}

/** @param {number} id */
const takeFocus = (id) => /** @type {HTMLElement} */ (touch(id)).focus({ preventScroll: true });

const dropFocus = () => /** @type {HTMLElement | null} */ (focusedElement())?.blur();

/**
 * The value in a picker's own spelling, and the keys that enter it where there are any.
 * @param {number} id @param {string} text @returns {{value: string, keys: string[]}}
 */
function planPicker(id, text) {
  const input = /** @type {HTMLInputElement} */ (elementOf(id)), trial = /** @type {HTMLInputElement} */ (input.cloneNode());
  const wanted = text.trim().replace(/^(\d{4}-\d\d-\d\d) /, '$1T').replace(/^(\d):/, '0$1:');
  trial.value = wanted;
  if (input.type === 'range') {
    if (!wanted || Number(trial.value) !== Number(wanted)) refuse(`cannot be set to ${quote(text)}; it goes from ${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}`);
    const steps = Math.round((trial.valueAsNumber - input.valueAsNumber) / (Number(input.step) || 1));
    return { value: trial.value, keys: Math.abs(steps) <= 100 && input.step !== 'any' ? Array(Math.abs(steps)).fill(steps > 0 ? 'ArrowUp' : 'ArrowDown') : [] };
  }
  if (wanted && (!trial.value || input.type === 'color' && trial.value !== wanted.toLowerCase())) refuse(`cannot be set to ${quote(text)}; write it as ${VALUE_FORMATS[input.type]}`);
  if (!wanted || !/^(date|time)$/.test(input.type) || trial.value.length > 10 || input.type === 'time' && trial.value.length > 5) return { value: trial.value, keys: [] };
  // The parts come in the order of the browser's locale. A year takes more than four digits, so it does not hand the caret on.
  /** @type {Intl.DateTimeFormatOptions} */
  const shape = input.type === 'date' ? { year: 'numeric', month: '2-digit', day: '2-digit' } : { hour: '2-digit', minute: '2-digit' };
  const parts = new Intl.DateTimeFormat(undefined, { ...shape, timeZone: 'UTC' }).formatToParts(trial.valueAsNumber).filter((part) => part.type !== 'literal');
  input.blur();
  return { value: trial.value, keys: parts.flatMap(({ type, value }, i) => (type === 'dayPeriod' ? value[0] : [...value, ...type === 'year' && !i ? ['ArrowRight'] : []])) };
}

/** Selects the one place where a field or an editor holds a text. @param {number} id @param {string} part */
function selectPart(id, part) {
  const field = /** @type {HTMLInputElement} */ (touch(id)), plain = fieldKind(field) === 'text';
  const nodes = [];
  for (const walker = document.createTreeWalker(field, NodeFilter.SHOW_TEXT); !plain && walker.nextNode();) nodes.push(/** @type {Text} */ (walker.currentNode));
  const whole = plain ? field.value : nodes.map((node) => node.data).join('');
  // A snapshot shows any run of white space as one space.
  const places = [...whole.matchAll(new RegExp(part.split(/\s+/).map((word) => RegExp.escape(word)).join('\\s+'), 'g'))];
  if (places.length !== 1) refuse(places.length ? `holds ${quote(part)} ${places.length} times; give more of the text around it` : `does not hold ${quote(part)}`);
  const start = places[0].index, end = start + places[0][0].length;
  if (plain && field.selectionStart === null) refuse('has no parts to choose; type all of it with replace');
  if (plain) return field.setSelectionRange(start, end);
  const range = new Range();
  let before = 0;
  for (const node of nodes) {
    if (before <= start && start < before + node.length) range.setStart(node, start - before);
    if (before < end && end <= before + node.length) range.setEnd(node, end - before);
    before += node.length;
  }
  getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  return nextFrame(); // editors learn of a new selection a moment after it is made
}

/** @param {Element} field */
function announce(field) {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Offers a text as a paste, leaving the user's clipboard alone. @param {number} id @param {string} text @returns {Promise<boolean>} whether the page took it */
async function paste(id, text) {
  const field = touch(id), clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  await nextFrame(); // editors learn of a new selection a moment after it is made
  return !field.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }));
}

/** For a picker that takes no keys. @param {number} id @param {string} value */
function setValue(id, value) {
  const input = /** @type {HTMLInputElement} */ (touch(id));
  input.value = value;
  announce(input);
}

/**
 * Finds the options that values name: by label, then by value, then by a label in any case.
 * `place` counts the options that arrow keys stop at; `key` picks the option with a single press, if any does.
 * @param {number} id @param {string[]} values
 */
function planSelect(id, values) {
  const select = /** @type {HTMLSelectElement} */ (elementOf(id)), options = [...select.options];
  const usable = options.filter((option) => !is(option, ':disabled') && getComputedStyle(option).display !== 'none');
  if (values.length !== 1 && !select.multiple) refuse('takes exactly one value');
  const chosen = values.map((value) => {
    const text = tidy(value), pick = (/** @type {HTMLOptionElement[]} */ list) => list.find((option) => tidy(option.label) === text) ??
      list.find((option) => option.value === value) ?? list.find((option) => tidy(option.label).toLowerCase() === text.toLowerCase());
    const option = pick(usable);
    if (option) return option;
    if (pick(options)) refuse(`has ${quote(value)} disabled; choose another option`);
    const near = usable.filter((other) => other.label.toLowerCase().includes(text.toLowerCase()));
    return refuse(`has no option ${quote(value)}; choose from ${(near.length ? near : usable).slice(0, 40).map((other) => quote(tidy(other.label))).join(', ')}`);
  });
  const [first] = chosen, at = select.selectedIndex, initial = first?.label.trim()[0]?.toLowerCase();
  const following = [...options.slice(at + 1), ...options.slice(0, at + 1)].filter((option) => usable.includes(option));
  const apart = usable.indexOf(first) - usable.indexOf(options[at]), mac = navigator.userAgent.includes('Macintosh');
  let key = '';
  if (usable.includes(options[at]) && Math.abs(apart) === 1 && !mac) key = apart > 0 ? 'ArrowDown' : 'ArrowUp';
  else if (first === usable[0] && !mac) key = 'Home';
  else if (first === usable.at(-1) && !mac) key = 'End';
  else if (/[a-z0-9]/.test(initial ?? '') && following.find((option) => option.label.trim()[0]?.toLowerCase() === initial) === first) key = initial;
  select.addEventListener('input', noteChoice);
  announced = '';
  const list = select.multiple || select.size > 1;
  return {
    indexes: chosen.map((option) => option.index), values: chosen.map((option) => option.value),
    done: options.every((option) => option.selected === chosen.includes(option)),
    key: list ? '' : key, place: usable.indexOf(first), options: list ? chosen.map((each) => idOf(each)) : undefined,
  };
}

/** The choice that a select last told its page of. */
let announced = '';
const choiceOf = (/** @type {HTMLSelectElement} */ select) => [...select.selectedOptions].map((option) => option.index).join();
const noteChoice = (/** @type {Event} */ event) => { announced = choiceOf(/** @type {HTMLSelectElement} */ (event.currentTarget)); };

/** @param {number} id @param {number[]} indexes */
const selectTook = (id, indexes) => [announced, choiceOf(/** @type {HTMLSelectElement} */ (elementOf(id)))].includes(indexes.toSorted((a, b) => a - b).join());

/** @param {number} id */
const selectOpen = (id) => !CSS.supports('selector(:open)') || is(elementOf(id), ':open');

/** A select's options, for a list that is drawn elsewhere. @param {number} id */
function choicesOf(id) {
  return [.../** @type {HTMLSelectElement} */ (elementOf(id)).options].filter((option) => getComputedStyle(option).display !== 'none').map((option) => ({
    index: option.index, label: option.label, group: option.closest('optgroup')?.label, selected: option.selected, disabled: is(option, ':disabled'),
  }));
}

/** For a select that takes no keys. @param {number} id @param {number[]} indexes */
function setSelected(id, indexes) {
  const select = /** @type {HTMLSelectElement} */ (touch(id));
  for (const option of select.options) option.selected = indexes.includes(option.index);
  announce(select);
}

/** The option of an open custom list that a value names, or the labels on offer. @param {number} id @param {string} value @returns {{id?: number, labels: string[]}} */
function findOption(id, value) {
  const control = touch(id), named = `${attr(control, 'aria-controls') ?? ''} ${attr(control, 'aria-owns') ?? ''}`.split(' ').filter(Boolean);
  // A control that names its list owns no other, and one that says it is closed has none.
  const owned = (/** @type {Element} */ option) => holds(control, option) ||
    (named.length ? lineage(option).some((link) => named.includes(attr(link, 'id') ?? '')) : !is(control, '[role=listbox],[aria-expanded=false]'));
  const offered = (/** @type {string} */ selector) => queryAll(selector).filter((option) => isShown(option) && owned(option));
  const declared = offered('[role=option],[role=menuitem],[role=menuitemradio],[role=menuitemcheckbox],[role=treeitem]');
  const options = declared.length ? declared : offered(':is([role=listbox],[role=menu][id]) :is(a,li,[data-value])');
  const labels = options.map((option) => wordsOf(option) || givenName(option));
  const letters = (/** @type {string} */ label) => tidy(label).toLowerCase().replaceAll(' ', '');
  let at = labels.findIndex((label) => label.toLowerCase() === tidy(value).toLowerCase());
  if (at < 0) at = labels.findIndex((label) => letters(label) === letters(value)); // margins may stand for spaces
  if (at < 0) at = options.findIndex((option) => attr(option, 'data-value') === value || attr(option, 'value') === value);
  return at < 0 ? { labels: labels.slice(0, 40) } : { id: idOf(options[at]), labels: [labels[at]] };
}

/** A click on a control that shows its choices could remove one. @param {number} id @param {string[]} chosen */
function closesAtAClick(id, chosen) {
  const control = elementOf(id), list = control.querySelector('[role=listbox],[role=menu]');
  const face = tidy(rawText(control).replace(list ? rawText(list) : '', ''));
  return is(control, '[aria-expanded=true]') && !chosen.some((label) => face.includes(label));
}

/** The button that sends a field's form, or 0. @param {number} id */
function submitButton(id) {
  const form = /** @type {HTMLInputElement} */ (elementOf(id)).form;
  const button = form && queryAll('button,input[type=submit],input[type=image]').find((other) => /** @type {HTMLButtonElement} */ (other).form === form && is(other, ':default') && isShown(other));
  return button ? idOf(button) : 0;
}

/** Whether using an element sends a POST form. @param {number} id @param {boolean} byEnter else by a click */
function postsForm(id, byEnter) {
  const element = elementOf(id), user = /** @type {HTMLButtonElement | undefined} */ (lineage(element).find((link) => is(link, 'button,input,select,textarea,label')));
  const control = /** @type {HTMLButtonElement | null | undefined} */ (user instanceof HTMLLabelElement ? user.control : user);
  if (!control?.form) return false;
  const submits = /^(submit|image)$/.test(control.type);
  const button = submits ? control : byEnter && !is(control, 'textarea,button') ? queryAll(':default:is(button,[type=submit])').find((other) => /** @type {HTMLButtonElement} */ (other).form === control.form) ?? control : undefined;
  return Boolean(button) && /^post$/i.test(attr(/** @type {Element} */ (button), 'formmethod') ?? attr(control.form, 'method') ?? '');
}
