import type { Measure, Metering } from '#libs/contract/metering';
import { api, bodyOf } from '../api/client.ts';

const STEPS = 24;

/** A tenant or one of its clusters, and when it was made. */
export interface Subject {
  tenant: string;
  cluster?: string;
  since: string;
}

export interface Step {
  end: number;
  /** The mean amount that was held during the step. */
  mean: (measure: Measure) => number;
}

/** Metering gives sums over a period, so the history is one reading for each step. */
export function readHistory({ tenant, cluster, since }: Subject, hours: number): Promise<Step[]> {
  const now = Date.now();
  const start = Math.max(now - hours * 3_600_000, Date.parse(since));
  const stepMs = Math.max(Math.floor((now - start) / STEPS), 1);
  const readStep = async (end: number): Promise<Step> => {
    const [from, to] = [end - stepMs, end].map((time) => new Date(time).toISOString());
    const query = { from, to, cluster, by: 'tenant' } as const;
    const report = await bodyOf(api.GET('/v1/tenants/{tenant}/metering', { params: { path: { tenant }, query } }));
    const [line] = (report as Metering).items;
    return { end, mean: (measure) => (line?.[measure] ?? 0) / (stepMs / 3_600_000) };
  };
  return Promise.all(Array.from({ length: STEPS }, (_, index) => readStep(start + (index + 1) * stepMs)));
}
