import { expect, test } from '@jest/globals';
import { RateLimiter } from './rate-limiter.ts';

test('a caller gets its burst, then its rate, whatever others do', () => {
  const limiter = new RateLimiter({ perSecond: 10, burst: 5 });
  const admitted = (caller, now) =>
    Array.from({ length: 20 }, () => limiter.admits(caller, now)).filter(Boolean).length;
  expect([admitted('a', 0), admitted('b', 0), admitted('a', 200), admitted('a', 60_000)]).toEqual([5, 5, 2, 5]);
});
