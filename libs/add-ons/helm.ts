import { existsSync } from 'node:fs';
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AddOnContent, AddOnUse } from '#libs/contract/add-ons';
import type { KubeClient } from '#libs/kube/client';
import { SECRETS } from '#libs/kube/resources';
import { renderKubeconfig } from '#libs/pki/kubeconfig';
import { writeFiles } from '#libs/runtime/files';
import { run } from '#libs/runtime/run';
import { HELM, programPath } from '#setup/programs';

// The container image has it on its PATH.
const PROGRAM = existsSync(programPath(HELM, 'helm')) ? programPath(HELM, 'helm') : 'helm';

export interface HelmTarget {
  tenant: KubeClient;
  signal: AbortSignal;
}

interface Inputs {
  input?: string;
  archive?: string;
}

/** Runs Helm in a home of its own, which has `files`, and the archive as chart.tgz. */
async function runHelm(args: string[], { input, archive }: Inputs, signal: AbortSignal, files = {}): Promise<void> {
  await using home = await mkdtempDisposable(join(tmpdir(), 'vcm-helm-'));
  await writeFiles(home.path, files);
  if (archive) await writeFile(join(home.path, 'chart.tgz'), archive, 'base64');
  await run(['setpriv', '--pdeathsig', 'KILL', PROGRAM, ...args], {
    cwd: home.path,
    env: { HOME: home.path },
    input,
    signal,
  });
}

async function helm({ tenant, signal }: HelmTarget, args: string[], inputs: Inputs = {}): Promise<void> {
  const { server, tls } = await tenant.connection();
  const { ca = '', cert = '', key = '' } = tls;
  const kubeconfig = renderKubeconfig({ name: 'vcm', server, ca, user: { cert, key } });
  await runHelm([...args, '--kubeconfig=kubeconfig', '--timeout=5m'], inputs, signal, { kubeconfig });
}

/** Throws what Helm says, unless it can read the archive as a chart. */
export const requireChart = (archive: string): Promise<void> =>
  runHelm(['show', 'chart', './chart.tgz'], { archive }, AbortSignal.timeout(20_000));

export async function installChart(
  target: HelmTarget,
  { name, namespace, values = {} }: AddOnUse,
  chart: NonNullable<AddOnContent['chart']>,
): Promise<void> {
  // A Helm that was killed leaves a record that bars every later attempt.
  const labelSelector = `owner=helm,name=${name},status in (pending-install,pending-upgrade,pending-rollback)`;
  for (const { metadata } of await target.tenant.list(SECRETS, { namespace, labelSelector }))
    await target.tenant.delete(SECRETS, metadata);
  const flags = [
    '--install',
    `--namespace=${namespace}`,
    '--create-namespace',
    '--values=-',
    '--reset-values',
    '--history-max=3',
    '--force-conflicts',
  ];
  await helm(target, ['upgrade', name, chart.url ?? './chart.tgz', ...flags], {
    input: JSON.stringify(values),
    archive: chart.archive,
  });
}

export const uninstallChart = (target: HelmTarget, name: string, namespace: string): Promise<void> =>
  helm(target, ['uninstall', name, `--namespace=${namespace}`, '--ignore-not-found']);
