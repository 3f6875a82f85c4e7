/** Lets only so many hold each key at a time. The others get their turns in order. */
export class KeyedLimit {
  private readonly keys = new Map<string, { holders: number; waiting: (() => void)[] }>();

  constructor(private readonly most: number) {}

  async acquire(key: string): Promise<Disposable> {
    const state = this.keys.getOrInsert(key, { holders: 0, waiting: [] });
    if (state.holders < this.most) state.holders++;
    else await new Promise<void>((resolve) => state.waiting.push(resolve));
    const release = (): void => {
      const next = state.waiting.shift();
      if (next) next();
      else if (--state.holders === 0) this.keys.delete(key);
    };
    return { [Symbol.dispose]: release };
  }
}
