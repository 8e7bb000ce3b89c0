#!/usr/bin/env node
// Times us beside the peers, and prints each part as a Markdown table. See README.md.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { ourProgram } from '../common/install.mjs';
import { agents } from './agents.mjs';
import { doors } from './doors.mjs';
import { startModel } from './model.mjs';
import { serveSite } from './site.mjs';
import { actions, pages } from './tools.mjs';
import { everyTool, largeInputs } from './wide.mjs';

/**
 * @typedef {{scratch: string, siteDir: string, origin: string, model: Awaited<ReturnType<typeof startModel>>, peers: string[], rounds: number, slowRounds: number,
 *   only: RegExp, page: string, word: string, stdioOnly: boolean}} Bench
 */

const PARTS = { pages, actions, agents, doors, tools: everyTool, inputs: largeInputs };

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peers: { type: 'string', default: 'agent-browser,devtools,playwright' },
    rounds: { type: 'string', default: '5' },
    only: { type: 'string', default: '' },
    stdio: { type: 'boolean', default: false },
    root: { type: 'string', default: '/usr/share/doc/python3.11/html' },
    page: { type: 'string', default: 'library/stdtypes.html' },
    word: { type: 'string', default: 'removesuffix' },
  },
});
const chosen = positionals.length ? positionals : Object.keys(PARTS), rounds = Number(options.rounds);
if (!chosen.every((part) => part in PARTS)) throw new Error(`the parts are ${Object.keys(PARTS).join(', ')}`);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds must be a whole number from 1');
if (!fs.existsSync(path.join(options.root, options.page))) throw new Error(`${options.root} has no ${options.page}; install python3.11-doc, or give --root, --page and --word`);

process.env.BROWSER_AGENT = ourProgram();
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'speed-'))), siteDir = path.join(scratch, 'site');
const site = await serveSite(siteDir, path.resolve(options.root)), model = await startModel();
/** @type {Bench} */
const bench = { scratch, siteDir, origin: site.origin, model, rounds, slowRounds: Math.ceil(rounds / 2), peers: options.peers.split(',').filter(Boolean),
  only: new RegExp(options.only), page: `real/${options.page}`, word: options.word, stdioOnly: options.stdio };
try {
  for (const part of chosen) console.log(`${await PARTS[part](bench)}\n`);
} finally {
  site.close();
  model.close();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
