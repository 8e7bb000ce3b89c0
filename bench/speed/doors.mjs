// What our service costs beyond the agent's own work.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { comparison, expect, repeat, timed } from './figures.mjs';
import { cpuSeconds } from './processes.mjs';
import { withService } from './service.mjs';
import { counting, SHOPPING, shoppingBatch } from './tasks.mjs';

/** @typedef {import('./run.mjs').Bench} Bench @typedef {import('./figures.mjs').Row} Row @typedef {import('./service.mjs').Service} Service */

/** Waits until the browser has cleared up after the last task, which takes longer on slower cores. @param {Service} service */
async function quiet({ pid }) {
  for (let before = -1; cpuSeconds(pid) - before > 0.025;) {
    before = cpuSeconds(pid);
    await sleep(300);
  }
}

/** The caller's wait less the run's own `durationMs`, for a task of one step. @param {Service} service @param {Bench} bench @returns {Promise<Row[]>} */
async function overheads(service, { model, rounds }) {
  model.script = () => [{ done: 'at once' }];
  const doors = {
    REST: (task) => service.send('/v1/tasks', { task, wait: true }),
    A2A: (text) => service.send('/', { jsonrpc: '2.0', id: 1, method: 'message/send', params: { message: { role: 'user', parts: [{ text }] } } }),
    chat: (content) => service.send('/v1/chat/completions', { model: 'browser-agent', messages: [{ role: 'user', content }] }),
  };
  const rows = [];
  for (const [door, send] of Object.entries(doors)) {
    rows.push({ work: `What ${door} adds to a task`, unit: 'ms', ours: await repeat(2 * rounds, async (round) => {
      await quiet(service);
      const waited = await timed(async () => expect({ text: JSON.stringify(await send(`Answer at once (${round}).`)) }, '"at once"'));
      return waited - (await service.send('/v1/tasks?limit=1')).tasks[0].durationMs;
    }) });
  }
  return rows;
}

/** A door waits for four to six of these in turn. @param {Bench} bench @returns {Promise<Row>} */
async function syncedWrite({ scratch, rounds }) {
  return { work: 'One synced write to this disk', unit: 'ms', ours: await repeat(4 * rounds, async () => {
    await sleep(50);
    return timed(async () => fs.appendFileSync(path.join(scratch, 'synced'), 'x'.repeat(500), { flush: true }));
  }) };
}

/** @param {Service} service @param {Bench} bench @returns {Promise<Row[]>} */
async function replay(service, { model, origin, rounds }) {
  model.script = SHOPPING.script;
  const { id } = await service.send('/v1/tasks', { task: SHOPPING.task, startUrl: `${origin}/${SHOPPING.start}`, wait: true });
  const batch = async () => expect(await service.call('browser_batch', { actions: shoppingBatch(origin) }), SHOPPING.answer);
  await batch();
  const samples = await repeat(rounds, async () => {
    model.calls = [];
    await quiet(service);
    const replayed = await timed(async () => expect({ text: (await service.send('/v1/tasks', { plan: id, wait: true })).answer }, SHOPPING.answer));
    await quiet(service);
    return { replayed, calls: model.calls.length, batched: await timed(batch) };
  });
  return [
    { work: 'Replay of the shop task', unit: 'ms', ours: samples.map((each) => each.replayed), rivals: { 'one `batch`': samples.map((each) => each.batched) } },
    { work: 'That replay', unit: 'model calls', ours: samples.map((each) => each.calls) },
  ];
}

/** @param {Service} service @param {Bench} bench @returns {Promise<Row[]>} */
async function longTasks(service, { model, origin }) {
  const rows = [];
  for (const steps of [20, 200]) {
    const { task, start, answer, script } = counting(steps);
    Object.assign(model, { script, calls: [] });
    const whole = await timed(async () => expect({ text: (await service.send('/v1/tasks', { task, startUrl: `${origin}/${start}`, wait: true })).answer }, answer));
    rows.push({ work: `A step of a task of ${model.calls.length}`, unit: 'ms', ours: [whole / model.calls.length] });
  }
  return rows;
}

/** @param {Service} service @returns {Promise<Row>} */
async function idle(service) {
  const seconds = 5;
  await sleep(5000);
  return { work: 'The service and its browser, idle after all that', unit: '% of a core', ours: await repeat(4, async () => {
    const before = cpuSeconds(service.pid);
    await sleep(seconds * 1000);
    return (cpuSeconds(service.pid) - before) / seconds * 100;
  }) };
}

/** @param {Bench} bench */
export const doors = (bench) => withService(bench, async (service) =>
  comparison([...await overheads(service, bench), await syncedWrite(bench), ...await replay(service, bench), ...await longTasks(service, bench), await idle(service)]));
