import { InvalidArgumentError, Option } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { hasSettled } from '#libs/contract/settled';
import { UserError } from '#libs/runtime/errors';
import { ApiError, type ApiClient } from './api-client.ts';
import { clusterPath, fullName } from './cluster-name.ts';
import { EXIT, Failure } from './exit-codes.ts';
import { cellOf, progressOf } from './output.ts';
import { withProgress } from './progress.ts';

const STEP_SECONDS = 1;

export interface WaitOptions {
  wait: number;
  signal?: AbortSignal;
}

function parseSeconds(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number of seconds.');
  return Number(text);
}

export const waitOption = (seconds = 120): Option =>
  new Option('--wait <seconds>', 'how long to wait for the outcome; 0 returns at once')
    .argParser(parseSeconds)
    .default(seconds);

/** Follows a cluster until it is as wanted, and tells what is in the way. Undefined once it is gone. */
export function settle(api: ApiClient, first: Cluster, { wait, signal }: WaitOptions): Promise<Cluster | undefined> {
  const deadline = Date.now() + wait * 1000;
  return withProgress(`${fullName(first)}, which is ${first.phase}`, async (tell) => {
    let cluster = first;
    while (wait > 0 && !hasSettled(cluster)) {
      signal?.throwIfAborted();
      const seconds = Math.min(STEP_SECONDS, (deadline - Date.now()) / 1000);
      if (seconds <= 0)
        throw new Failure(EXIT.timedOut, `${fullName(cluster)} is still ${cluster.phase}. The server keeps at it.`);
      try {
        cluster = await api.call('GET', `${clusterPath(cluster)}?wait=${seconds}`);
      } catch (error) {
        if (error instanceof ApiError && error.status === 404 && first.phase === 'Deleting') return undefined;
        throw error;
      }
      for (const obstacle of progressOf(cluster)) tell(obstacle);
    }
    return cluster;
  });
}

/** Also throws if the operation that was under way, or an add-on, has failed. */
export async function settleOrFail(api: ApiClient, first: Cluster, options: WaitOptions): Promise<Cluster> {
  const cluster = (await settle(api, first, options)) ?? first;
  const { operation, addOns } = cluster;
  const wasUnderWay = first.operation?.state === 'Running';
  if (wasUnderWay && (operation?.state === 'Failed' || operation?.state === 'Cancelled'))
    throw new UserError(cellOf(operation.message));
  const failed = options.wait > 0 && addOns.find(({ state }) => state === 'Failed');
  if (failed)
    throw new UserError(
      `The add-on ${failed.name} of ${fullName(cluster)} has failed, and is being retried: ${cellOf(failed.message)}`,
    );
  return cluster;
}

/** The API takes a bare amount as a number. */
export const asNumberOrText = (text: string): string | number => (/^\d+$/.test(text) ? Number(text) : text);
