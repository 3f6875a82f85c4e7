import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from '#libs/runtime/run';
import { COREDNS, ETCD, kubernetesServer, programPath } from '#setup/programs';
import type { Plane, Program } from '../program.ts';

type Release = Pick<Plane, 'release' | 'source'>;

export function commandOf(name: Program['name'], { release, source }: Release): string {
  if (name === 'etcd' || name === 'coredns') return programPath(name === 'etcd' ? ETCD : COREDNS, name);
  return source ? join(source, name) : programPath(kubernetesServer(release), name);
}

/** Installs a release from conda-forge, unless it is there or has a directory of its own. */
export async function requirePrograms(release: Release): Promise<void> {
  const missing = (['kube-apiserver', 'kube-controller-manager'] as const)
    .map((name) => commandOf(name, release))
    .find((path) => !existsSync(path));
  if (!missing) return;
  if (release.source) throw new Error(`There is no program ${missing}`);
  const { DATABASE_URL: _secret, ...env } = process.env;
  await run([process.execPath, fileURLToPath(import.meta.resolve('#setup/install-release')), release.release], { env });
}
