/** A limit that nobody waits in: a cluster that gets no slot goes on being reconciled, and so can still be woken. */
export class Slots {
  private taken = 0;
  private readonly refused = new Set<string>();

  constructor(
    private readonly size: number,
    /** Hears of those that were refused, oldest first, when it is worth their trying again. */
    private readonly onFree: (id: string) => void,
  ) {}

  take(id: string): Disposable | undefined {
    if (this.taken >= this.size) return void this.refused.add(id);
    this.refused.delete(id);
    this.taken++;
    return { [Symbol.dispose]: () => this.release() };
  }

  private release(): void {
    this.taken--;
    for (const id of this.refused.values().take(this.size).toArray()) {
      this.refused.delete(id);
      this.onFree(id);
    }
  }
}
