// Us beside the tool peers, over MCP stdio.
import path from 'node:path';
import { startDriver } from '../gauntlet/drivers.mjs';
import { player } from '../gauntlet/play.mjs';
import { loadCases, serve } from '../gauntlet/site.mjs';
import { comparison, expect, median, repeat, sum, timed } from './figures.mjs';

const US = 'browser-agent';

/** One session of one server, from its start. @param {string} name @param {import('./run.mjs').Bench} bench */
async function session(name, { origin, page, word }) {
  const began = performance.now(), driver = await startDriver(name);
  const visit = async (/** @type {string} */ url, wanted = '') => {
    const opened = await driver.open(url);
    expect(opened);
    return expect(driver.looks ? opened : await driver.look(), wanted);
  };
  const afterScrolls = async (/** @type {() => Promise<unknown>} */ work, times = 3) => median(await repeat(times, async () => {
    await driver.scroll(700);
    return timed(work);
  }));
  const shoot = (/** @type {string} */ format) => timed(async () => expect(await driver.screenshot(format)));
  const figures = {};
  try {
    await visit(`${origin}/text?body=ready`, 'ready');
    figures['Start to first look, ms'] = performance.now() - began;
    await visit(`${origin}/shop.html`, 'Search');
    // The formats take turns, because a browser's first few pictures are slower in either.
    const shots = await repeat(5, async () => ({ jpeg: await shoot('jpeg'), png: await shoot('png') }));
    figures['Screenshot of a small page as JPEG, ms'] = median(shots.map(({ jpeg }) => jpeg));
    figures['Screenshot of a small page as PNG, ms'] = median(shots.map(({ png }) => png));
    let seen = '';
    figures['Open the large page and look, ms'] = await timed(async () => { seen = await visit(`${origin}/${page}`); });
    figures['That look, characters'] = seen.length;
    figures['Look again after a scroll, ms'] = await afterScrolls(async () => expect(await driver.look()));
    // A peer's look holds the whole page, so that is how it finds.
    figures['Find a word in it, ms'] = await timed(async () => expect(await (driver.find ?? driver.look)(word), word));
    figures['Screenshot of it after a scroll as JPEG, ms'] = await afterScrolls(async () => expect(await driver.screenshot('jpeg')));
    figures['Screenshot of it after a scroll as PNG, ms'] = await afterScrolls(async () => expect(await driver.screenshot('png')));
  } finally {
    await driver.stop();
  }
  return figures;
}

/** Starting, and looking at and photographing pages. The servers take turns in each round. @param {import('./run.mjs').Bench} bench */
export async function pages(bench) {
  const samples = Object.fromEntries([US, ...bench.peers].map((name) => [name, []]));
  await repeat(bench.rounds, async () => {
    for (const name of Object.keys(samples)) samples[name].push(await session(name, bench));
  });
  return comparison(Object.keys(samples[US][0]).map((label) => {
    const [work, unit] = label.split(', '), of = (/** @type {string} */ name) => samples[name].map((figures) => figures[label]);
    return { work, unit, ours: of(US), rivals: Object.fromEntries(bench.peers.map((name) => [name, of(name)])) };
  }));
}

/** The gauntlet's actions, each with its look, in the cases that both we and a peer pass. @param {import('./run.mjs').Bench} bench */
export async function actions({ peers, only }) {
  const dir = path.join(import.meta.dirname, '../gauntlet/cases'), site = await serve(dir);
  const players = [US, ...peers].map((name) => player(name, site, { reuse: true, hasty: true }));
  const played = [];
  try {
    for (const test of loadCases(dir).filter(({ id }) => only.test(id))) played.push(await repeat(players.length, (i) => players[i].play(test)));
  } finally {
    for (const each of players) await each.end();
    site.close();
  }
  const timesOf = (/** @type {number} */ peer) => {
    const shared = played.filter((results) => results[0].verdict === 'pass' && results[peer].verdict === 'pass');
    return { cases: shared.length, ours: shared.flatMap((results) => results[0].ms.slice(1)), theirs: shared.flatMap((results) => results[peer].ms.slice(1)) };
  };
  const alone = timesOf(0);
  const passes = [US, ...peers].map((name, i) => `${name} ${played.filter((results) => results[i].verdict === 'pass').length}`);
  return `Of ${played.length} cases, these pass: ${passes.join(', ')}.\n\n` + comparison([{ work: `Action plus look in the ${alone.cases} cases that we pass`, unit: 'ms', ours: alone.ours }, ...peers.flatMap((name, i) => {
    const { cases, ours, theirs } = timesOf(i + 1);
    return [{ work: `Action plus look in the ${cases} that ${name} passes too`, unit: 'ms', ours, rivals: { [name]: theirs } },
      { work: `Those ${ours.length} actions together`, unit: 's', ours: [sum(ours) / 1000], rivals: { [name]: [sum(theirs) / 1000] } }];
  })]);
}
