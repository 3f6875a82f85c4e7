import { InvalidArgumentError, Option } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { UserError } from '#libs/runtime/errors';
import { ApiError, type ApiClient } from './api-client.ts';
import { clusterPath } from './cluster-name.ts';
import { obstaclesOf } from './output.ts';

const STEP_SECONDS = 5;

export interface WaitOptions {
  wait: number;
}

function parseSeconds(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number of seconds.');
  return Number(text);
}

export const waitOption = (): Option =>
  new Option('--wait <seconds>', 'how long to wait for the outcome; 0 returns at once')
    .argParser(parseSeconds)
    .default(120);

/** Follows a cluster until it is as wanted, and tells what is in the way. Undefined once it is gone. */
export async function settle(api: ApiClient, first: Cluster, { wait }: WaitOptions): Promise<Cluster | undefined> {
  const deadline = Date.now() + wait * 1000;
  const told = new Set<string>();
  let cluster = first;
  while (wait > 0 && cluster.phase !== 'Running' && cluster.phase !== 'Sleeping') {
    const seconds = Math.min(STEP_SECONDS, (deadline - Date.now()) / 1000);
    if (seconds <= 0)
      throw new UserError(`${cluster.tenant}/${cluster.name} is still ${cluster.phase}. The server keeps at it.`);
    try {
      cluster = await api.call('GET', `${clusterPath(cluster)}?wait=${seconds}`);
    } catch (error) {
      if (error instanceof ApiError && error.status === 404 && first.phase === 'Deleting') return undefined;
      throw error;
    }
    for (const obstacle of obstaclesOf(cluster)) if (told.size < told.add(obstacle).size) console.error(obstacle);
  }
  return cluster;
}
