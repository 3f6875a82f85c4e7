import type { Diagnosis } from '#libs/contract/diagnosis';
import { describeError } from '#libs/runtime/errors';
import type { ApiClient } from '../api-client.ts';

/** Prints what a running vcm knows to be wrong, and resolves to whether nothing is. */
export async function examineServer(connect: () => Promise<ApiClient>): Promise<boolean> {
  let found: Diagnosis;
  try {
    found = await (await connect()).call<Diagnosis>('GET', '/diagnosis');
  } catch (error) {
    console.log(`vcm, its database and the super cluster answer: no. ${describeError(error)}`);
    return false;
  }
  const workers = Object.entries(found.workers);
  const checks: [claim: string, faults: string[]][] = [
    ['vcm, its database and the super cluster answer', []],
    ...workers.map(([kind, names]): [string, string[]] => [
      `A ${kind} is at work (${names.length})`,
      names.length > 0 ? [] : ['Look at its pods.'],
    ]),
    ['vcm and its clusters are well', found.troubles],
    [
      'Every control plane has a record',
      found.orphans.map(
        (name) =>
          `${name} is in no record of this database. If it is not wanted, delete the namespaces whose names start so.`,
      ),
    ],
  ];
  for (const [claim, faults] of checks)
    console.log([`${claim}: ${faults.length > 0 ? 'no' : 'yes'}`, ...faults].join('\n  '));
  return checks.every(([, faults]) => faults.length === 0);
}
