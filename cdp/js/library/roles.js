// What an element is, what it is called and what state it is in.

const words = (/** @type {string} */ list) => new Set(list.split(' '));
const CONTROL_ROLES = words('button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox combobox spinbutton slider');
const GROUP_ROLES = words('dialog alertdialog alert navigation menu menubar listbox tablist radiogroup tree toolbar');
const FIELD_TAGS = words('input select textarea');
const FRAME_TAGS = words('iframe frame object embed');
const PRESSES = ['click', 'dblclick', 'contextmenu', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'touchstart', 'touchend'];
const HOVERS = ['mouseenter', 'mouseover'];
const NATIVE_CONTROLS = 'a[href],button,input,select,textarea,summary,[role=button],[role=link],[contenteditable]';

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: 'button', submit: 'button', reset: 'button', image: 'button', checkbox: 'checkbox', radio: 'radio', range: 'slider', number: 'spinbutton',
  search: 'searchbox', file: 'file', color: 'color', date: 'date', month: 'date', week: 'date', time: 'time', 'datetime-local': 'datetime',
};

/** @type {Record<string, string>} */
const VALUE_FORMATS = { date: 'YYYY-MM-DD', month: 'YYYY-MM', week: 'YYYY-Www', time: 'HH:MM', 'datetime-local': 'YYYY-MM-DDTHH:MM', color: '#rrggbb' };

/** @param {Element} element */
const ariaRole = (element) => attr(element, 'role')?.trim().split(/\s+/)[0] ?? '';

/** @param {Element} element */
function isEditor(element) {
  if (!(element instanceof HTMLElement) || element.isContentEditable !== true) return false;
  return element === document.body || element !== document.documentElement && !element.parentElement?.isContentEditable;
}

/** The role of a control that declares itself, or "". @param {Element} element */
function controlRole(element) {
  const declared = ariaRole(element), tag = tagOf(element);
  if (CONTROL_ROLES.has(declared)) return declared;
  // Some dropdowns give their closed trigger the role of the list that it opens.
  if (/^(menu|listbox)$/.test(declared) && is(element, '[aria-expanded][tabindex]:not([tabindex^="-"])')) return declared === 'menu' ? 'button' : 'combobox';
  if (element instanceof HTMLInputElement) return INPUT_ROLES[element.type] ?? (element.list ? 'combobox' : 'textbox');
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if (tag === 'textarea' || isEditor(element)) return 'textbox';
  if (tag === 'button' || tag === 'summary') return 'button';
  if (tag === 'a' || tag === 'area') return is(element, '[*|href]') ? 'link' : '';
  return element instanceof HTMLMediaElement && element.controls ? tag : '';
}

/** The role of an element whose content belongs together, or "". @param {Element} element */
function groupRole(element) {
  const declared = ariaRole(element), tag = tagOf(element);
  if (GROUP_ROLES.has(declared)) return declared;
  return tag === 'dialog' ? tag : tag === 'nav' ? 'navigation' : '';
}

/** @param {Element} element */
const isField = (element) => FIELD_TAGS.has(tagOf(element)) || isEditor(element);

/** Each tree's labels by their control, until the running script ends. `labels` searches the whole tree for every control. @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>} */
const labelsByTree = new Map();

/** @param {Element} element @returns {HTMLLabelElement[]} */
function labelsOf(element) {
  if (!FIELD_TAGS.has(tagOf(element)) && tagOf(element) !== 'button') return [];
  const tree = /** @type {Document} */ (element.getRootNode());
  if (!labelsByTree.has(tree)) {
    labelsByTree.set(tree, Map.groupBy(tree.querySelectorAll('label'), (label) => label.control));
    queueMicrotask(() => labelsByTree.clear());
  }
  return labelsByTree.get(tree)?.get(element) ?? [];
}

/** The name that the page gives an element outright. @param {Element} element */
function givenName(element) {
  const scope = /** @type {Document} */ (element.getRootNode());
  const labelledBy = attr(element, 'aria-labelledby')?.split(/\s+/).flatMap((id) => {
    const label = scope.getElementById?.(id);
    return label ? tidy(attr(label, 'aria-label')) || wordsOf(label) || [] : [];
  });
  return labelledBy?.join(' ') || tidy(attr(element, 'aria-label')) || labelsOf(element).map(labelText).join(' ').trim();
}

/** @param {HTMLLabelElement} label */
function labelText(label) {
  const plain = label.checkVisibility() && !label.querySelector('select,textarea,slot') && tidy(label.innerText);
  return plain || wordsOf(label) || hintedName(label);
}

/** The best that can be said of a control that shows no words. @param {Element} element */
function hintedName(element) {
  if (element instanceof HTMLInputElement && /^(button|submit|reset)$/.test(element.type)) return tidy(element.value) || (element.type === 'button' ? '' : element.type.replace(/./, (c) => c.toUpperCase()));
  const hints = ['placeholder', 'aria-placeholder', 'data-placeholder', 'alt', 'title', 'data-tooltip', 'data-original-title', 'data-bs-original-title'];
  const own = hints.map((name) => tidy(attr(element, name))).find(Boolean);
  if (own || isField(element)) return own ?? '';
  // The items of a closed menu do not name its button.
  const menu = element.querySelector('[role=menu],[role=listbox]');
  const inner = [...element.querySelectorAll('[aria-label],[title],[alt]:not([alt=""])')].find((part) => !menu?.contains(part));
  return tidy(inner && (attr(inner, 'aria-label') ?? attr(inner, 'title') ?? attr(inner, 'alt'))) || tidy(wordsOf(element).replace(menu ? wordsOf(menu) : '', ''));
}

const ICON_MODIFIER = /^(only|left|right|start|end|fw|xs|sm|lg|solid|regular|button|wrapper|container)$/;
const STATE_CLASS = /(^|[-_])(active|selected|clicked|checked|open|hover|focus|focused|disabled)$/;

/** A guess at an icon from the names in its markup. @param {Element} element */
function iconName(element) {
  for (const part of [element, ...element.querySelectorAll('i,span,svg,use,img')].slice(0, 5)) {
    const source = attr(part, 'src') ?? attr(part, 'href') ?? attr(part, 'xlink:href') ?? '';
    const named = attr(part, 'data-icon') ?? (tagOf(part) !== 'a' && !source.startsWith('data:') ? /([\w-]+)(\.\w+)?$/.exec(source)?.[1] : undefined) ??
      [...(attr(part, 'class') ?? '').matchAll(/\b(?:fa|bi|mdi|lucide|glyphicon|icon)-([a-z][\w-]+)/g)].map(([, name]) => name).findLast((name) => !ICON_MODIFIER.test(name));
    if (named) return named;
  }
  const given = attr(element, 'data-testid') ?? attr(element, 'id');
  if (element instanceof SVGGeometryElement) return `${tagOf(element)} ${given ?? getComputedStyle(element).fill.replaceAll(' ', '')}`;
  const classes = attr(element, 'class')?.trim().split(/\s+/) ?? [];
  return given ?? [classes.findLast((name) => !STATE_CLASS.test(name)) ?? [], classes.findLast((name) => STATE_CLASS.test(name)) ?? []].flat().join(' ');
}

/** Fields that have been password fields, which a "show" button must not expose. @type {WeakSet<Element>} */
const passwordFields = new WeakSet();

/** @param {Element} element */
function isPassword(element) {
  if (is(element, 'input[type=password i],input[autocomplete$=-password]') || getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none') passwordFields.add(element);
  return passwordFields.has(element);
}

/** @param {Element} element */
const isDisabled = (element) => is(element, ':disabled') || lineage(element).some((link, i) =>
  attr(link, 'inert') !== null || attr(link, 'aria-disabled') === 'true' && (i === 0 || controlRole(link)));

/** @param {Element} element @returns {boolean | undefined} undefined if it is not something to check */
function checkedState(element) {
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) return element.checked;
  const state = attr(element, 'aria-checked') ?? attr(element, 'aria-pressed');
  return state === null ? (/^(checkbox|radio|switch)$/.test(ariaRole(element)) ? false : undefined) : state === 'true';
}

/** @param {Element} element */
function fieldValue(element) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((option) => tidy(option.label)).join(', ');
  if (element instanceof HTMLInputElement && element.type === 'file') return [...element.files ?? []].map((file) => file.name).join(', ');
  if (element instanceof HTMLInputElement) return /^(checkbox|radio|button|submit|reset|image)$/.test(element.type) ? '' : element.value;
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (isEditor(element)) return /** @type {HTMLElement} */ (element).innerText.replace(/\n$/, '');
  return attr(element, 'aria-valuetext') ?? attr(element, 'aria-valuenow') ?? '';
}

/** A link's address, as short as stays clear. @param {string} href */
function shortAddress(href) {
  const url = URL.parse(href, document.baseURI);
  if (!url || /^(javascript|data|blob):$/.test(url.protocol) || href === '#') return '';
  if (url.hash && url.href.split('#')[0] === document.URL.split('#')[0]) return url.hash;
  return url.origin === location.origin ? url.pathname + url.search + url.hash : url.href.replace(/^https:\/\/(www\.)?|\/$/g, '');
}

const quote = (/** @type {string} */ text) => JSON.stringify(text).replace(/[\u2028\u2029\u0085]/g, ' ');

/** A tall field is where a text is edited, which takes seeing it. @param {Element} element @param {string} value */
function valueState(element, value) {
  const limit = rectOf(element).height > 150 ? 2000 : 300;
  return `value=${quote(shorten(value, limit))}${value.length > limit ? ` (get_text reads all ${value.length} characters)` : ''}`;
}

/** What follows a control's name on its line. @param {Element} element @param {string} name */
function stateOf(element, name) {
  const state = [];
  const value = fieldValue(element), placeholder = tidy(attr(element, 'placeholder'));
  if (isField(element) && isPassword(element)) state.push(value ? 'password filled' : 'password');
  else if (editorSurface(element)) state.push('editor, whose visible lines are listed as text');
  else if (value) state.push(valueState(element, value));
  else if (placeholder && placeholder !== name) state.push(`placeholder=${quote(shorten(placeholder, 80))}`);
  if (element instanceof HTMLInputElement) {
    if (!value && VALUE_FORMATS[element.type]) state.push(`format=${VALUE_FORMATS[element.type]}`);
    if (element.type === 'range') state.push(`min=${Number(element.min)} max=${Number(element.max || 100)}`);
  }
  if (is(element, '[role=slider][aria-valuemin][aria-valuemax]:not(input)')) state.push(`min=${Number(attr(element, 'aria-valuemin'))} max=${Number(attr(element, 'aria-valuemax'))}`);
  if (element instanceof HTMLSelectElement) {
    const labels = [...element.options].filter((option) => !option.hidden && !option.disabled).map((option) => quote(shorten(tidy(option.label), 50) || ' '));
    state.push(`options=[${labels.slice(0, 12).join(', ')}${labels.length > 12 ? `, and ${labels.length - 12} more` : ''}]`);
  }
  if (is(element, 'input[type=checkbox]:indeterminate,[aria-checked=mixed]')) state.push('mixed');
  else if (checkedState(element)) state.push(attr(element, 'aria-pressed') ? 'pressed' : 'checked');
  if (is(element, '[aria-selected=true]')) state.push('selected');
  if (is(element, '[aria-current]:not([aria-current=false],[aria-current=""])')) state.push('current');
  if (is(element, '[aria-expanded=true],details[open]>summary')) state.push('expanded');
  else if (is(element, '[aria-expanded=false],details>summary')) state.push('collapsed');
  if (is(element, '[draggable=true]')) state.push('draggable');
  if (is(element, ':disabled,[aria-disabled=true],[inert] *')) state.push('disabled');
  if (isField(element)) {
    if (is(element, '[readonly],[aria-readonly=true]')) state.push('readonly');
    if (is(element, ':required,[aria-required=true]')) state.push('required');
    if (is(element, ':user-invalid')) state.push(`invalid=${quote(/** @type {HTMLInputElement} */ (element).validationMessage)}`);
    else if (is(element, '[aria-invalid=true]')) state.push('invalid');
    if (is(element, ':focus')) state.push('focused');
  }
  const href = tagOf(element) === 'a' || tagOf(element) === 'area' ? attr(element, 'href') : null;
  const address = href && shortAddress(href);
  if (address) state.push(`→ ${shorten(tidy(address), 70)}`);
  return state.join(' ');
}

/** An element in a few words, for messages. @param {Element} element */
function describe(element) {
  const name = givenName(element) || (isField(element) ? '' : tidy(/** @type {HTMLElement} */ (element).innerText)) || hintedName(element);
  const id = attr(element, 'id');
  return `${controlRole(element) || groupRole(element) || `<${tagOf(element)}${id ? ` id=${quote(shorten(id, 30))}` : ''}>`}${name ? ` ${quote(shorten(name, 60))}` : ''}`;
}
