/** A delay that doubles with each failure, jittered so that those who failed together do not retry together. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), longestMs) * (0.75 + Math.random() / 4);
}
