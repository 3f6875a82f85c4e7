import { expect, test } from '@jest/globals';
import { TestClock } from '../../test/support/clock.ts';
import { retry } from './retry.ts';
import { until } from './until.ts';

const refused = new Error('refused');
const refuse = () => Promise.reject(refused);

test('retry waits as long as it is told to, and then throws the last error', async () => {
  const elapsed = [];
  const delayMs = ({ failures, elapsedMs }) => {
    elapsed.push(elapsedMs);
    return failures < 4 && (failures - 1) * 100;
  };
  await expect(retry(refuse, { delayMs, clock: new TestClock() })).rejects.toBe(refused);
  expect(elapsed).toEqual([0, 0, 100, 300]);
});

test('retry ends when its signal is aborted', async () => {
  const options = { delayMs: () => 60_000, signal: AbortSignal.abort() };
  await expect(retry(refuse, options)).rejects.toMatchObject({ name: 'AbortError' });
});

test('until passes over errors and falsy results', async () => {
  const attempts = [refuse, () => undefined, () => 'done'];
  expect(await until('it', () => attempts.shift()(), { clock: new TestClock() })).toBe('done');
});

test.each([
  [refuse, refused],
  [() => false, undefined],
])('a timeout of until has the last error, if any, as its cause', async (attempt, cause) => {
  const error = await until('it', attempt, { timeoutMs: 200, clock: new TestClock() }).catch((thrown) => thrown);
  expect([error.message, error.cause]).toEqual(['Timed out waiting for it', cause]);
});

test('until ends at a fatal error, but not at a falsy result', async () => {
  const attempts = [() => false, refuse, () => 'too late'];
  const options = { isFatal: () => true, clock: new TestClock() };
  await expect(until('it', () => attempts.shift()(), options)).rejects.toBe(refused);
});
