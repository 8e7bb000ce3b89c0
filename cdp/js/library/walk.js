// Turns what is rendered into lines. Blocks that are off screen are put aside, to be walked only if there is room for them.

const SKIPPED_TAGS = words('script style head template noscript meta link datalist defs symbol title desc map');
const INLINE_TAGS = words('a span b i u s em strong code small sub sup label abbr cite font kbd mark td th br img input button select slot');
const ROW_SELECTOR = 'tr,[role=row]';
const CELL_SELECTOR = 'td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]';
const NAME_LIMIT = 160;
const CHUNK = 32;
/** The least that a printed line adds to a text's words, and to a control's role and name. */
const TEXT_FRAME = 7, UID_FRAME = 9;

/**
 * A line has a role and a name, or is plain text. `target` is what its uid stands for; `gap` is its distance from the screen.
 * @typedef {{role: string, name: string, state?: string, box: Box, gap: number, element: Element, target?: Element, layer?: Element,
 *   control?: boolean, frame?: Box, items?: Item[]}} Line
 * @typedef {{gap: number, nodes: Node[], place: Place, items: Item[], walked?: boolean}} Aside
 * @typedef {Line | Aside} Item
 */

/** Gathers lines, and joins the text between them. */
class Lines {
  /** @type {Item[]} */
  items = [];
  text = '';
  /** @type {Line | undefined} */
  open;

  /** @param {string} text @param {Line} line */
  write(text, line) {
    this.text += text;
    if (!this.open) this.open = line;
    else if (line.gap < this.open.gap) this.open.gap = line.gap;
  }

  flush() {
    const text = this.open ? tidy(this.text).replace(/^(\| ?)+|( ?\|)+$/g, '') : '';
    // Long paragraphs are cut at spaces, so that a budget can take a part of them.
    // The punctuation between two links is not worth a line.
    if (this.open && !(this.items.length && /^[.,;:()|·•»› ]*$/.test(text))) for (const part of text.match(/.{1,500}(?: |$)|.{1,500}/gu) ?? []) this.items.push({ ...this.open, name: part.trim() });
    this.text = '';
    this.open = undefined;
    return this.items;
  }

  /** @param {Item[]} items */
  add(...items) {
    this.flush().push(...items);
  }
}

class Walk {
  /** @type {Aside[]} */
  asides = [];
  /** Elements that may hide a closed shadow root from us. @type {Element[]} */
  suspects = [];
  size = 0;
  hints = styleHints();
  /** Things to drag need places to drop them, which pages do not mark. */
  dragging = queryMarkup('[draggable=true],[aria-roledescription*=sortable],[aria-roledescription*=draggable],.ui-draggable').length > 0;

  /** @param {Box} view the part of the viewport that is on screen */
  constructor(view) {
    this.view = view;
    const controls = queryMarkup(NATIVE_CONTROLS);
    const floating = [...queryMarkup(this.hints.pinned), ...queryMarkup('[style*=fixed],dialog[open],[popover]')];
    // These can be on screen when their ancestors are not.
    this.onScreen = new Set([...floating, ...controls.length < 3000 ? controls : []]
      .filter((element) => {
        const box = rectOf(element);
        return box.top < view.bottom && hasArea(overlap(box, view));
      }).flatMap(lineage));
  }

  /** @param {Element} root @param {boolean} whole */
  start(root, whole) {
    const bounds = pageBounds(this.view), lines = new Lines();
    const delegated = [window, document, ...lineage(parentOf(root))].some((node) => listensFor(node, PRESSES));
    const style = getComputedStyle(parentOf(root) ?? root);
    const own = root === document.documentElement ? bounds : { shown: this.view, reach: EVERYWHERE };
    this.visit(root, { ...rootPlace(root, style, own, this.view), delegated, whole }, lines);
    return lines.flush();
  }

  /** @param {Aside} aside */
  resume(aside) {
    const lines = new Lines();
    aside.walked = true;
    if (aside.nodes.length === 1) this.visit(/** @type {Element} */ (aside.nodes[0]), aside.place, lines);
    else this.visitEach(aside.nodes, aside.place, lines);
    aside.items = lines.flush();
  }

  /** @param {Box} box @param {Bounds} bounds */
  gapOf(box, bounds) {
    return hasArea(bounds.shown) ? gapTo(box, bounds.shown) : gapTo(box, this.view) + 1;
  }

  /** @param {Node[]} nodes @param {Box} box @param {Place} place @param {Lines} lines @returns whether they were put aside */
  putAside(nodes, box, place, lines) {
    const gap = hasArea(box) ? this.gapOf(box, place.bounds) : 0;
    if (!gap || nodes.some((node) => this.onScreen.has(/** @type {Element} */ (node)))) return false;
    const aside = { gap, nodes, place, items: [] };
    this.asides.push(aside);
    lines.add(aside);
    return true;
  }

  /** @param {Node[]} nodes @param {Place} place @param {Lines} lines */
  visitAll(nodes, place, lines) {
    if (place.whole || nodes.length < CHUNK * 6) return this.visitEach(nodes, place, lines);
    // A long list is measured a stretch at a time.
    for (let i = 0; i < nodes.length; i += CHUNK) {
      const chunk = nodes.slice(i, i + CHUNK), elements = chunk.filter((node) => node instanceof Element);
      const boxes = elements.length > 2 ? [0, elements.length >> 1, elements.length - 1].map((at) => rectOf(elements[at])) : [];
      if (!boxes.length || !boxes.every((box) => box.width) || !this.putAside(chunk, boxes.map((box) => /** @type {Box} */ (box)).reduce(union), place, lines)) this.visitEach(chunk, place, lines);
    }
  }

  /** @param {Node[]} nodes @param {Place} place @param {Lines} lines */
  visitEach(nodes, place, lines) {
    for (const node of nodes) {
      if (node instanceof Text) this.visitText(node, place, lines);
      else if (node instanceof Element && !SKIPPED_TAGS.has(tagOf(node))) {
        const box = place.whole || INLINE_TAGS.has(tagOf(node)) ? undefined : measure(node);
        if (!box || !this.putAside([node], box, place, lines)) this.visit(node, place, lines, box);
      }
    }
  }

  /** @param {Text} node @param {Place} place @param {Lines} lines */
  visitText(node, place, lines) {
    if (place.mute || place.ghost) return;
    if (!/\S/.test(node.data)) {
      lines.text += node.data && ' '; // frameworks and highlighters leave empty nodes inside words
      return;
    }
    const box = legibleBox(node, place);
    if (!box) return;
    this.size += tidy(node.data).length;
    const text = place.style.getPropertyValue('-webkit-text-security') === 'none' ? node.data : '•••';
    const line = this.line('', '', place.element, box, place);
    if (!lines.open && !place.inControl) {
      line.target = place.element;
      this.size += TEXT_FRAME;
    }
    lines.write(text, line);
  }

  /** @param {string} role @param {string} name @param {Element} element @param {Box} box @param {Place} place @returns {Line} */
  line(role, name, element, box, place) {
    if (role) this.size += role.length + 4;
    return { role, name, element, box: overlap(box, place.bounds.shown), gap: this.gapOf(box, place.bounds), layer: place.layer };
  }

  /** @param {Element} element @param {Place} outer @param {Lines} lines @param {Box} [box] */
  visit(element, outer, lines, box) {
    const places = placesOf(element, outer, box);
    if (!places) return;
    const { own, inner } = places, { display } = own, tag = tagOf(element);
    if (tag === 'br') {
      lines.text += ' ';
      return;
    }
    // A transparent field over a styled box is still the thing to operate.
    if (own.ghost && !FIELD_TAGS.has(tag) && (outer.ghost || !element.querySelector('input,select'))) return;
    if (mayHideRoot(element, own.box)) this.suspects.push(element);

    const cell = is(element, CELL_SELECTOR);
    const breaks = !cell && !/^(inline|contents|ruby)/.test(display) && !isFlexWord(element, outer);
    const spacer = cell ? ' | ' : display === 'inline' || display === 'contents' ? '' : ' ';
    if (breaks) lines.flush();
    else lines.text += spacer;
    this.visitContent(element, own, inner, outer, lines);
    if (breaks) lines.flush();
    else if (!cell) lines.text += spacer;
  }

  /** @param {Element} element @param {Place} own @param {Place} inner @param {Place} outer @param {Lines} lines */
  visitContent(element, own, inner, outer, lines) {
    const tag = tagOf(element), role = controlRole(element);
    const seen = () => seenBox(element, own);
    if (role) {
      if (is(element, 'textarea[readonly][aria-hidden=true][tabindex^="-"]')) return; // an editor's scratch field
      const surface = role === 'textbox' && editorSurface(element);
      if (surface) return this.visitControl(element, role, rectOf(surface), { ...own, bounds: pageBounds(this.view) }, inner, lines);
      const box = seen();
      if (box && !(own.ghost && (outer.ghost && !/^(checkbox|radio|file)$/.test(role) || labelsOf(element).some(isShown)))) return this.visitControl(element, role, box, own, inner, lines);
      if (isField(element)) return;
    }
    if (element instanceof HTMLLabelElement && element.control) return this.visitLabel(element, element.control, own, inner, lines);
    if (FRAME_TAGS.has(tag)) {
      const box = seen();
      if (box) lines.add({ ...this.line('iframe', givenName(element) || tidy(attr(element, 'title')), element, box, own), frame: overlap(box, own.bounds.shown) });
      return;
    }
    if (element instanceof HTMLImageElement && element.useMap && seen()) this.visitMap(element, own, lines);
    const reaction = !role && !own.ghost && reactionOf(element, own, outer, this.hints);
    const box = reaction && seen();
    if (box) return this.visitControl(element, reaction, box, own, inner, lines);
    if (/^(img|canvas|video|progress|meter)$/.test(tag) || ariaRole(element) === 'img' || tag === 'svg' && !element.querySelector('text,a,foreignObject,[role],[tabindex]') && !hasLiveShapes(element)) {
      return this.visitPicture(element, own, lines);
    }
    if (own.style.contentVisibility !== 'hidden') this.visitContainer(element, own, inner, lines);
  }

  /** @param {Element} element @param {Place} inner */
  content(element, inner) {
    const lines = new Lines();
    this.visitAll(childrenOf(element), inner, lines);
    return lines.flush();
  }

  /** @param {Element} element @param {Place} own @param {Place} inner @param {Lines} lines */
  visitContainer(element, own, inner, lines) {
    const level = /^h([1-6])$/.exec(tagOf(element))?.[1] ?? (ariaRole(element) === 'heading' ? String(Number(attr(element, 'aria-level')) || 2) : '');
    const group = groupRole(element), scrolling = inner.bounds !== own.bounds && !own.inControl ? scrollState(element, own.style) : '';
    if (level && !own.inControl) {
      const items = this.content(element, { ...inner, whole: true });
      const name = isText(items[0]) ? /** @type {Line} */ (items.shift()).name : '';
      if (name || items.length) lines.add({ ...this.line(`heading ${level}`, name, element, own.box, own), target: element, items });
    } else if (group || scrolling) {
      const items = this.content(element, inner);
      const line = { ...this.line(group || 'pane', givenName(element), element, own.box, own), state: scrolling, items };
      if (items.length) lines.add(scrolling ? { ...line, target: element, control: true } : line);
    } else if (is(element, ROW_SELECTOR)) {
      const [first, ...rest] = this.content(element, inner);
      if (isText(first)) lines.add({ ...first, items: rest });
      else if (first) lines.add(rest.length ? { ...this.line('row', '', element, own.box, own), items: [first, ...rest] } : first);
    } else {
      this.visitAll(childrenOf(element), inner, lines);
    }
  }

  /** @param {Element} element @param {string} role @param {Box} box @param {Place} own @param {Place} inner @param {Lines} lines */
  visitControl(element, role, box, own, inner, lines) {
    const atomic = isField(element) || element instanceof HTMLMediaElement;
    const declared = CONTROL_ROLES.has(role) || atomic;
    // A row that is off screen is still named by its words.
    const whole = declared || inner.whole || box.bottom - box.top < 300;
    const items = atomic ? [] : this.content(element, { ...inner, inControl: true, whole, mute: false });
    const given = givenName(element);
    // A wrapper that only passes clicks on to the controls in it is not one itself.
    if (!declared && items.length && items.every((item) => 'control' in item)) return lines.add(...items);
    const allText = items.every(isText) ? items.map((item) => item.name).join(' ') : undefined;
    let shown = '';
    if (allText !== undefined && allText.length <= NAME_LIMIT) {
      shown = allText;
      items.length = 0;
    } else if (isText(items[0]) && items[0].name.length <= NAME_LIMIT) {
      shown = /** @type {Line} */ (items.shift()).name;
    }
    const worded = /[\p{L}\p{N}]/u.test(shown);
    const name = given || (worded || items.length ? shown : hintedName(element) || shown);
    let state = stateOf(element, name);
    if (worded && !name.toLowerCase().includes(shown.toLowerCase())) state = `text=${quote(shown)} ${state}`;
    const markup = name || items.length || role === 'link' && state ? '' : atomic ? attr(element, 'name') : iconName(element);
    if (markup) state = `(${shorten(tidy(markup), 30)}) ${state}`;
    this.size += state.length + UID_FRAME;
    lines.add({ ...this.line(role, shorten(name, NAME_LIMIT * 2), element, box, own), state: state.trim(), target: element, control: true, items });
  }

  /** A label's words go on its control's line, and it stands in for a control that cannot be seen.
   * @param {HTMLLabelElement} label @param {HTMLElement} control @param {Place} own @param {Place} inner @param {Lines} lines */
  visitLabel(label, control, own, inner, lines) {
    const box = seenBox(label, own), direct = isPlainlyVisible(control);
    const standsIn = !direct && is(control, '[type=checkbox],[type=radio],[type=file]');
    const role = controlRole(control), name = givenName(control);
    const transparent = !direct && isShown(control) && lineage(control).slice(0, 3).some((link) => erases(getComputedStyle(link), rectOf(link)));
    if (box && role && (standsIn || transparent) && label === labelsOf(control).find(isShown)) {
      lines.add({ ...this.line(role, shorten(name, NAME_LIMIT * 2), label, box, own), state: stateOf(control, name), target: control, control: true });
    }
    const repeats = Boolean(role) && (direct || standsIn || transparent) && name.length <= NAME_LIMIT * 2 && name.includes(labelText(label));
    this.visitAll(childrenOf(label), { ...inner, mute: repeats, inControl: true }, lines);
  }

  /** @param {HTMLImageElement} image @param {Place} own @param {Lines} lines */
  visitMap(image, own, lines) {
    for (const area of document.querySelectorAll('area')) {
      if (imageOf(area) !== image) continue;
      const name = givenName(area) || hintedName(area);
      lines.add({ ...this.line('link', name, image, areaBoxes(area)[0], own), state: stateOf(area, name), target: area, control: true });
    }
  }

  /** @param {Element} element @param {Place} own @param {Lines} lines */
  visitPicture(element, own, lines) {
    const box = own.mute ? undefined : seenBox(element, own), tag = tagOf(element);
    if (!box) return;
    const name = givenName(element) || tidy(attr(element, 'alt') ?? attr(element, 'title') ?? (tag === 'svg' ? element.querySelector('title')?.textContent : ''));
    const value = element instanceof HTMLProgressElement || element instanceof HTMLMeterElement ? `value=${element.value} max=${element.max}` : '';
    if (name && own.inControl) lines.write(` ${name} `, this.line('', '', element, box, own));
    else if (name || value || /^(canvas|video)$/.test(tag) && !own.inControl) {
      lines.add({ ...this.line(tag === 'svg' || ariaRole(element) === 'img' ? 'img' : tag, shorten(name, NAME_LIMIT), element, box, own), state: value, target: element, control: tag === 'canvas' || undefined });
    }
  }
}

/** @param {Item | undefined} item @returns {item is Line} */
const isText = (item) => Boolean(item && 'role' in item && !item.role && !item.items?.length);

/** Flex layout makes blocks of the words in a row, but they still read as one line. @param {Element} element @param {Place} outer */
const isFlexWord = (element, outer) => INLINE_TAGS.has(tagOf(element)) && outer.display.endsWith('flex') && outer.style.flexDirection === 'row';

/** @param {Element} pane @param {CSSStyleDeclaration} style */
function scrollState(pane, style) {
  const axes = scrollAxes(pane, style);
  if (!axes.x && !axes.y) return '';
  const range = scrollRange(pane, { left: 0, top: 0, right: 0, bottom: 0 }, axes);
  const ways = Object.entries({ up: -range.top, down: range.bottom, left: -range.left, right: range.right }).filter(([, room]) => room > 4);
  return ways.length ? `scrolls ${ways.map(([way]) => way).join(', ')}` : '';
}
