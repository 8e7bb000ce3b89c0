// Every tool through MCP stdio, HTTP and the shell, and inputs of two sizes, the larger ten times the smaller.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { connect } from '../gauntlet/mcp.mjs';
import { expect, median, repeat, rounded, table, timed } from './figures.mjs';
import { settingsIn, withService } from './service.mjs';

/** @typedef {import('./run.mjs').Bench} Bench */
/** A tool, its arguments, and a text that its result must hold. @typedef {[tool: string, input?: object, wanted?: string]} Step */
/** @typedef {(tool: string, input: object) => Promise<{text: string, failed?: boolean}>} Door */

/** A tool's call as a command line. @param {string} tool @param {object} input */
function commandLine(tool, input) {
  const dashed = (/** @type {string} */ name) => name.replace(/_|(?=[A-Z])/g, '-').toLowerCase();
  return [dashed(tool), ...Object.entries(input).map(([name, value]) => `--${name === 'tabId' ? 'tab' : dashed(name)}=${typeof value === 'object' && typeof value[0] !== 'string' ? JSON.stringify(value) : value}`)];
}

/** Uses the doors in turn, so that one's pages never slow another's. @template T @param {Bench} bench @param {(door: Door) => Promise<T>} use */
async function throughEachDoor(bench, use) {
  const program = process.env.BROWSER_AGENT, { scratch } = bench;
  const mcp = await connect(program, ['mcp'], settingsIn(scratch), scratch);
  mcp.limit(120_000);
  const overStdio = await use((tool, input) => mcp.call(`browser_${tool}`, input)).finally(mcp.close);
  if (bench.stdioOnly) return [overStdio];
  const overHTTP = await withService(bench, (service) => use((tool, input) => service.call(`browser_${tool}`, input)));
  const options = { cwd: scratch, env: { ...process.env, ...settingsIn(scratch) } };
  const shell = async (/** @type {string} */ tool, input = {}) => {
    const { stdout, stderr } = await promisify(execFile)(program, commandLine(tool, input), options);
    return { text: stderr + stdout };
  };
  return [overStdio, overHTTP, await use(shell).finally(() => shell('stop'))];
}

const DOORS = ['MCP stdio', 'HTTP', 'Shell'];

/** @param {Door} door @param {Step} step */
const time = (door, [tool, input = {}, wanted]) => timed(async () => expect(await door(tool, input), wanted));

/** @param {Bench} bench */
export async function everyTool(bench) {
  const upload = path.join(bench.scratch, 'upload.txt'), url = `${bench.origin}/form.html`;
  fs.writeFileSync(upload, 'a file');
  /** @type {Step[]} */
  const steps = [
    ['open', { url: `${bench.origin}/shop.html` }], ['navigate', { url }], ['back'], ['forward'], ['reload'], ['set_dev_mode', { enabled: true }], ['get_console_logs'], ['get_network_requests'],
    ['set_dev_mode', { enabled: false }], ['get_snapshot', {}, 'Press'], ['get_text', {}, 'The end'], ['get_html', {}, 'textarea'], ['screenshot'], ['save_pdf'], ['evaluate', { expression: '6 * 7' }, '42'],
    ['click', { selector: '#press' }, 'Pressed 1'], ['type', { selector: '#line', text: 'ten letters' }, 'ten letters'], ['press_key', { key: 'Tab' }], ['select', { selector: '#size', values: ['Large'] }, 'Large'],
    ['fill_form', { fields: [{ selector: '#line', value: 'one' }, { selector: '#area', value: 'two' }] }, 'two'], ['move_pointer', { to: { selector: '#press' } }], ['upload', { selector: '#file', paths: [upload] }],
    ['batch', { actions: [{ action: 'click', selector: '#ask' }] }, 'Sure?'], ['handle_dialog', { accept: true }], ['wait_for', { text: 'Pressed 1' }], ['scroll', { deltaY: 500 }], ['scroll_into_view', { selector: '#end' }],
    ['set_attention', { message: 'Look' }], ['dismiss_attention'], ['list_tabs', {}, 'Form'], ['focus_tab', { tabId: 'form.html' }], ['close_tab'],
  ];
  const figures = await throughEachDoor(bench, (door) => repeat(bench.rounds, () => repeat(steps.length, (i) => time(door, steps[i]))));
  return table(['Tool, ms', ...DOORS.slice(0, figures.length)], steps.map(([tool], i) => [`\`${tool}\``, ...figures.map((rounds) => rounded(median(rounds.map((times) => times[i]))))]));
}

/** Each input's sizes, and the steps that are timed on it, by name. @param {Bench} bench @returns {Record<string, {sizes: number[], steps: (size: number) => Record<string, Step>}>} */
function inputs({ origin }) {
  /** @returns {Step} */
  const open = (/** @type {string} */ page, wanted = '') => ['navigate', { url: `${origin}/${page}` }, wanted];
  const words = (/** @type {number} */ size) => 'Some words to type. '.repeat(size / 20).trim();
  return {
    'table rows': { sizes: [5000, 50000], steps: (size) => ({
      open: open(`table-${size}.html`, 'Item 1.'), look: ['get_snapshot', {}, 'Item 1.'], find: ['get_snapshot', { find: `Item ${size}.` }, `Item ${size}. |`],
      'click the last': ['click', { selector: `#b${size}` }, 'Picked'], read: ['get_text', {}, 'Item 1.'], 'read on': ['get_text', { offset: 20000 }, 'Town'], screenshot: ['screenshot'],
    }) },
    frames: { sizes: [3, 30], steps: (size) => ({
      open: open(`frames-${size}.html`, `Frame ${size}`), look: ['get_snapshot', {}, 'Inner button'], click: ['click', { selector: '#press' }, 'Pressed'], read: ['get_text', {}, 'A frame'],
    }) },
    'live rows of a busy app': { sizes: [200, 2000], steps: (size) => ({
      open: open(`app-${size}.html`, 'Share 1'), click: ['click', { selector: '#press' }, 'Pressed'], type: ['type', { selector: '#line', text: 'ten letters' }, 'ten letters'],
    }) },
    'typed characters': { sizes: [1000, 10000], steps: (size) => ({
      '': open('form.html'), 'text area': ['type', { selector: '#area', text: words(size) }, 'Some words'], editor: ['type', { selector: '#editor', text: words(size) }, 'Some words'],
    }) },
    screens: { sizes: [2, 20], steps: (size) => ({ '': open(`screens-${size}.html`), 'full-page screenshot': ['screenshot', { fullPage: true }] }) },
    'PDF pages': { sizes: [20, 200], steps: (size) => ({ open: open(`book-${size}.pdf`), read: ['get_text', {}, 'Chapter 1'] }) },
  };
}

/** Prints the books for the PDF rows. @param {Bench} bench */
const printBooks = (bench) => withService(bench, async (service) => {
  for (const size of inputs(bench)['PDF pages'].sizes) {
    expect(await service.call('browser_navigate', { url: `${bench.origin}/book-${size}.html` }));
    fs.copyFileSync(/Saved (.*)/.exec(expect(await service.call('browser_save_pdf', {})))[1], path.join(bench.siteDir, `book-${size}.pdf`));
  }
});

/** @param {Bench} bench */
export async function largeInputs(bench) {
  const chosen = Object.entries(inputs(bench)).filter(([name]) => bench.only.test(name));
  await printBooks(bench);
  const figures = await throughEachDoor(bench, (door) => repeat(bench.slowRounds, async () => {
    /** @type {Record<string, number[]>} */
    const times = {};
    for (const [name, { sizes, steps }] of chosen) {
      for (const size of sizes) {
        expect(await door('navigate', { url: `${bench.origin}/text?body=between` }));
        for (const [work, step] of Object.entries(steps(size))) {
          const ms = await time(door, step);
          if (work) (times[`${sizes.map(rounded).join(' and ')} ${name}: ${work}`] ??= []).push(ms);
        }
      }
    }
    return times;
  }));
  return table(['Input, ms', ...DOORS.slice(0, figures.length)], Object.keys(figures[0][0]).map((work) =>
    [work, ...figures.map((rounds) => rounds[0][work].map((_, size) => rounded(median(rounds.map((times) => times[work][size])))).join(' and '))]));
}
