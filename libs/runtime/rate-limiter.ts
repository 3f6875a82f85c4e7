export interface RateLimit {
  perSecond: number;
  burst: number;
}

/** A token bucket for each caller, kept as the time at which it will be full again. */
export class RateLimiter {
  private readonly fullAt = new Map<string, number>();
  private sweptAt = 0;

  constructor(readonly limit: RateLimit) {}

  admits(caller: string, now = performance.now()): boolean {
    const stepMs = 1000 / this.limit.perSecond;
    const refillMs = stepMs * this.limit.burst;
    if (now - this.sweptAt > refillMs) this.forgetFull(now);
    const fullAt = Math.max(this.fullAt.get(caller) ?? 0, now) + stepMs;
    if (fullAt - now > refillMs) return false;
    this.fullAt.set(caller, fullAt);
    return true;
  }

  private forgetFull(now: number): void {
    this.sweptAt = now;
    for (const [caller, fullAt] of this.fullAt) if (fullAt <= now) this.fullAt.delete(caller);
  }
}
