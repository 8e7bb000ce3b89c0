// Us beside browser-use, on the same scripted model. Ours is one service, and browser-use one Python process.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startBrowserUse } from '../common/browser-use.mjs';
import { comparison, expect, repeat, timed } from './figures.mjs';
import { inputTokens } from './model.mjs';
import { megabytes } from './processes.mjs';
import { startService } from './service.mjs';
import { READING, SHOPPING } from './tasks.mjs';

const AT_ONCE = 8;

/** @typedef {import('./run.mjs').Bench} Bench @typedef {import('./tasks.mjs').Task} Task */
/** @typedef {{pid: number, run: (task: Task) => Promise<unknown>, close: () => Promise<void>, writesLater?: boolean}} Agent */

/** @param {Bench} bench @returns {Promise<Agent>} */
async function ours(bench) {
  const service = await startService(bench);
  return { ...service, writesLater: true, async run({ task, start, answer }) {
    expect({ text: JSON.stringify(await service.send('/v1/tasks', { task, startUrl: `${bench.origin}/${start}`, wait: true })) }, `"answer":"${answer}"`);
  } };
}

/** @param {Bench} bench @returns {Promise<Agent>} */
async function browserUse({ scratch, model, origin }) {
  const agent = await startBrowserUse(scratch, { VLM_URL: model.url, VLM_MODEL: 'scripted' });
  return { ...agent, async run({ task, start, answer }) {
    const outcome = await agent.run({ task, startUrl: `${origin}/${start}`, dir: fs.mkdtempSync(path.join(scratch, 'job-')), maxSteps: 20, seconds: 300 });
    expect({ text: outcome.answer }, answer);
  } };
}

/** @param {Agent} agent @param {Task} task @param {Bench} bench */
async function alone(agent, task, { model }) {
  Object.assign(model, { script: task.script, calls: [] });
  const whole = await timed(() => agent.run(task)), ended = performance.now();
  const steps = model.calls.filter((call) => !call.judge);
  // Our trajectory is written in the background, so the time until it is complete counts too.
  const step = ((agent.writesLater ? ended : steps.at(-1).at) - steps[0].at) / (steps.length - 1);
  return { whole, step, tokens: await inputTokens(model.calls), stepTokens: await inputTokens(steps) };
}

/** Tasks a minute, with each of eight callers doing some in a row. @param {Agent} agent @param {Bench} bench @param {number} inARow */
async function throughput(agent, { model }, inARow) {
  Object.assign(model, { script: SHOPPING.script, calls: [] });
  return AT_ONCE * inARow * 60_000 / await timed(() => Promise.all(Array.from({ length: AT_ONCE }, () => repeat(inARow, () => agent.run(SHOPPING)))));
}

/** All that an agent holds while eight tasks wait for the model at their fifth step, divided by eight. @param {Agent} agent @param {Bench} bench */
async function memory(agent, { model }) {
  const allThere = Promise.withResolvers();
  const measured = allThere.promise.then(() => sleep(500)).then(() => megabytes(agent.pid) / AT_ONCE);
  let waiting = 0;
  model.script = async (page) => {
    if (page.includes('Your address')) {
      if (++waiting === AT_ONCE) allThere.resolve(true);
      await measured;
    }
    return SHOPPING.script(page);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, () => agent.run(SHOPPING)));
  return measured;
}

/** One round of one agent, in a new process that has done one task. @param {(bench: Bench) => Promise<Agent>} start @param {Bench} bench */
async function round(start, bench) {
  const agent = await start(bench);
  try {
    await alone(agent, SHOPPING, bench);
    return { shop: await alone(agent, SHOPPING, bench), real: await alone(agent, READING, bench), rate: await throughput(agent, bench, start === ours ? 3 : 1), memory: await memory(agent, bench) };
  } finally {
    await agent.close();
  }
}

/** @param {Bench} bench */
export async function agents(bench) {
  const rounds = await repeat(bench.slowRounds, async () => ({ ours: await round(ours, bench), theirs: bench.peers.length ? await round(browserUse, bench) : undefined }));
  /** @param {string} work @param {string} unit @param {(figures: typeof rounds[0]['ours']) => number} pick */
  const row = (work, unit, pick) => ({ work, unit, ours: rounds.map((each) => pick(each.ours)), rivals: bench.peers.length ? { 'browser-use': rounds.map((each) => pick(each.theirs)) } : {} });
  return comparison([
    ...[['shop', 'the shop'], ['real', 'real pages']].flatMap(([key, where]) => [
      row(`A step in ${where}`, 'ms', (figures) => figures[key].step),
      row('The whole task', 'ms', (figures) => figures[key].whole),
      row('Its input', 'tokens', (figures) => figures[key].tokens),
      row('Without browser-use\'s judge', 'tokens', (figures) => figures[key].stepTokens),
    ]),
    { ...row(`Shop tasks with ${AT_ONCE} at once`, 'a minute', (figures) => figures.rate), more: true },
    row('Memory for each of those', 'MB', (figures) => figures.memory),
  ]);
}
