import type { Enqueue } from './kind.ts';

/** Remembers which keys need no work, for kinds that every new pod asks about. */
export class UpToDate {
  private readonly keys = new Set<string>();
  private changes = 0;

  constructor(private readonly enqueue: Enqueue) {}

  has(key: string): boolean {
    return this.keys.has(key);
  }

  readonly outdate = (key: string): void => {
    this.changes++;
    this.keys.delete(key);
    this.enqueue(key);
  };

  /** The key counts as done unless something changed while `write` ran. */
  async update(key: string, write: () => Promise<unknown>): Promise<void> {
    const before = this.changes;
    await write();
    if (this.changes === before) this.keys.add(key);
  }
}
