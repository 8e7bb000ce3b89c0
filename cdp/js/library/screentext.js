// Where texts are shown, so that a secret can be masked in a picture.

/** Each text on screen with its box. A piece of text comes with that of its whole block, because a value may be spread over several. */
function screenTexts() {
  const view = viewport();
  /** @type {{text: string, box: Box, password?: boolean}[]} */
  const texts = [];
  /** @type {Map<Element, Box>} */
  const blocks = new Map();
  for (const scope of scopes()) {
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode());) {
      const parent = /\S/.test(rawText(node)) && parentOf(node);
      if (!parent || hasArea(rectOf(parent)) && gapTo(rectOf(parent), view)) continue;
      const block = lineage(parent).find((link) => !/^(inline|contents)/.test(getComputedStyle(link).display)) ?? parent;
      for (const rect of textRects(node)) if (!gapTo(rect, view)) blocks.set(block, union(blocks.get(block) ?? rect, rect));
    }
  }
  for (const [block, box] of blocks) texts.push({ text: `${piecesOf(block, 400).join('')} ${tidy(/** @type {HTMLElement} */ (block).innerText)}`.toWellFormed(), box });
  const fields = queryAll('input,textarea,select').filter((field) => isShown(field) && !gapTo(rectOf(field), view));
  // A code in a row of one-character boxes is one text.
  const digits = fields.map(fieldValue).filter((value) => value.length === 1).join('');
  for (const field of fields) {
    const value = fieldValue(field), password = Boolean(value) && isPassword(field);
    texts.push({ text: password ? '' : `${value.length === 1 ? digits : value} ${hintedName(field)}`.toWellFormed(), box: union(rectOf(field), rectOf(field)), password });
  }
  return texts;
}
