// The page as markup: what a person can read of it, or an element as it is.

const READ_TAGS = words('h1 h2 h3 h4 h5 h6 p a ul ol li table thead tbody tfoot tr td th caption pre code blockquote strong b em i del hr br');
const CELL_SIZE = 8;
const VOID_TAGS = words('area base br col embed hr img input link meta source track wbr');
/** @type {Record<string, string>} */
const ROLE_TAGS = { table: 'table', grid: 'table', treegrid: 'table', row: 'tr', cell: 'td', gridcell: 'td', columnheader: 'th', rowheader: 'td', heading: 'h2', list: 'ul', listitem: 'li' };

/** What the running read knows of each table. @type {Map<Element | null, {layout: boolean, rows: number, columns: number}>} */
const tablesRead = new Map();

const escapeHTML = (/** @type {string} */ text) => counted(text).replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);

let changedSinceRead = false;
const readChanges = new MutationObserver(outdateRead);

function outdateRead() {
  changedSinceRead = true;
  readChanges.disconnect();
}

/** Starts to watch for what would make the coming read out of date, and returns the document's type. */
function beginRead() {
  changedSinceRead = false;
  readChanges.disconnect();
  for (const scope of scopes()) {
    readChanges.observe(scope, { subtree: true, childList: true, attributes: true, characterData: true });
    // Typing changes no markup, and a frame may load another document.
    for (const type of ['input', 'load']) scope.addEventListener(type, outdateRead, true);
  }
  return document.contentType;
}

const sameAsRead = () => !changedSinceRead;

/** Plain HTML of what can be seen. Each frame is left as `<iframe id=N>`, for the caller to fill. @param {number} [root] an id */
function readableHTML(root) {
  const start = root ? elementOf(root) : document.documentElement;
  if (!start) return '';
  const bounds = root ? { shown: EVERYWHERE, reach: EVERYWHERE } : pageBounds(viewport());
  readSize = 0;
  try {
    return readNode(start, rootPlace(start, getComputedStyle(start), bounds, viewport()), false).toWellFormed();
  } finally {
    tablesRead.clear();
  }
}

/** The table that an element is part of. @param {Element} element */
function tableOf(element) {
  const table = element.closest('table,[role=table],[role=grid],[role=treegrid]');
  const known = tablesRead.get(table) ?? { layout: table?.localName === 'table' && Boolean(table.querySelector('table,h1,h2,h3')), rows: 0, columns: 0 };
  tablesRead.set(table, known);
  return known;
}

/** A cell's span, which the converter fills with as many cells. @param {Element} cell @param {string} name */
const spanOf = (cell, name) => Math.min(Math.max(parseInt(attr(cell, name) ?? '') || 1, 1), 1000);

/** Counts the cells that a row adds once its table is filled out to a rectangle. @param {Element} row */
function countRow(row) {
  const table = tableOf(row), before = table.rows * table.columns;
  const cells = childrenOf(row).filter((child) => child instanceof Element);
  table.rows++;
  table.columns = Math.max(table.columns, cells.reduce((sum, cell) => sum + spanOf(cell, 'colspan'), 0));
  spend(CELL_SIZE * (table.rows * table.columns - before));
}

/** @param {Node} node @param {Place} outer @param {boolean} inTable a Markdown cell holds one line @returns {string} */
function readNode(node, outer, inTable) {
  if (node instanceof Text) {
    if (/\S/.test(node.data) && (!legibleBox(node, outer) || outer.style.getPropertyValue('-webkit-text-security') !== 'none')) return '';
    const text = escapeHTML(node.data);
    return /^pre/.test(outer.style.whiteSpace) && !inTable && !outer.element.closest('pre') ? text.replaceAll('\n', '<br>') : text;
  }
  if (!(node instanceof Element) || SKIPPED_TAGS.has(tagOf(node))) return '';
  const places = placesOf(node, outer), own = tagOf(node);
  if (!places || places.own.ghost || places.own.style.contentVisibility === 'hidden') return '';
  if (FRAME_TAGS.has(own)) return seenBox(node, places.own) ? `<iframe id=${idOf(node)}></iframe>` : '';
  if (FIELD_TAGS.has(own)) return seenBox(node, places.own) && !isPassword(node) ? ` ${escapeHTML(checkedState(node) === undefined ? fieldValue(node) : checkedState(node) ? '☑' : '☐')} ` : '';
  if (own === 'img') return seenBox(node, places.own) ? escapeHTML(attr(node, 'alt') ?? '') : '';

  const { display } = places.own;
  let tag = ROLE_TAGS[ariaRole(node)] ?? (READ_TAGS.has(own) ? own : /^(inline|contents)/.test(display) ? 'span' : 'div');
  // A table that lays out other tables or whole sections holds no data.
  if (/^t(able|head|body|foot|r|d|h)$/.test(own) && tableOf(node).layout) tag = 'div';
  if (tag === 'tr') countRow(node);
  if (inTable && tag === 'pre') tag = 'code';
  if (inTable && /^(p|div|ul|ol|li|br|hr|h\d|blockquote)$/.test(tag)) tag = 'span';
  if (VOID_TAGS.has(tag)) return `<${tag}>`;
  const inner = { ...places.inner, inControl: outer.inControl || own === 'a' || own === 'button' };
  const content = childrenOf(node).map((child) => readNode(child, inner, inTable || tag === 'td' || tag === 'th')).join('');
  const pad = tag === 'span' && (own === 'br' || !/^(inline|contents)$/.test(display)) ? ' ' : '';
  if (tag === 'span' || tag === 'div' && node.querySelector(':scope > [role=row]') && !ROLE_TAGS[ariaRole(node)]) return pad + content + pad;
  const href = node instanceof HTMLAnchorElement && /^(https?|mailto|tel):/.test(node.href) ? ` href="${escapeHTML(node.href)}"` : '';
  if (tag === 'a' && (!href || !content.trim())) return content;
  const across = spanOf(node, 'colspan'), down = spanOf(node, 'rowspan');
  spend(2 * tag.length + 5 + CELL_SIZE * (across * down - 1));
  const numbers = (across * down > 1 ? ` colspan="${across}" rowspan="${down}"` : '') + (attr(node, 'start') ? ` start="${Number(attr(node, 'start'))}"` : '');
  return `<${tag}${href}${numbers}>${content}</${tag}>`;
}

/** An element's markup with its shadow trees, down to a depth. @param {Node} node @param {number} depth @returns {string} */
function markupOf(node, depth) {
  const escape = (/** @type {string} */ text) => counted(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  if (node instanceof Text) return /^(script|style)$/.test(node.parentElement?.localName ?? '') ? counted(node.data) : escape(node.data);
  if (!(node instanceof Element)) return '';
  const tag = tagOf(node), secret = tag === 'input' && isPassword(node);
  const attributes = node.getAttributeNames().filter((name) => !(secret && /value/.test(name))).map((name) => ` ${name}="${escape(attr(node, name) ?? '').replaceAll('"', '&quot;')}"`).join('');
  spend(2 * tag.length + 5);
  if (VOID_TAGS.has(tag)) return `<${tag}${attributes}>`;
  /** @param {Node} parent */
  const inside = (parent) => {
    let html = '', elided = false;
    for (let child = firstChildOf(parent); child; child = nextSiblingOf(child)) {
      const deeper = depth <= 0 && child instanceof Element;
      const part = deeper ? elided ? '' : '…' : markupOf(child, depth - 1);
      if (depth <= 0 && part.trim()) elided = deeper;
      html += part;
    }
    return html;
  };
  const root = rootOf(node);
  return `<${tag}${attributes}>${root ? `<template shadowrootmode="${root.mode}">${inside(root)}</template>` : ''}${inside(node)}</${tag}>`;
}

/** @param {number} id 0 for the document @param {number} depth */
function htmlOf(id, depth) {
  readSize = 0;
  return markupOf(id ? elementOf(id) : document.documentElement, depth).toWellFormed();
}

/** The document's own bytes in base64, fetched again with its cookies and, if possible, from the cache. @returns {Promise<string>} */
async function documentBytes() {
  const response = await fetch(location.href, { cache: 'force-cache' });
  const blob = await response.blob();
  if (blob.size > LARGEST_PDF) throw `is a PDF of more than ${LARGEST_PDF >> 20} MB; take a screenshot of it instead`;
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*?,/, ''));
    reader.readAsDataURL(blob);
  });
}
