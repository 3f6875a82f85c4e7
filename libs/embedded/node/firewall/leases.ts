import { chmod, mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent } from '#libs/runtime/files';
import { findCniDir } from '#setup/system-packages';
import { NODE_DIR } from '../isolation.ts';

export const CNI_PLUGIN = 'fenced-ptp';
export const CNI_DIR = 'cni';
export const LEASES_DIR = 'leases';
const ADMITTED_DIR = 'admitted';

/** The address that a pod's sandbox has been given. */
export interface Lease {
  id: string;
  podKey: string;
  podUid: string;
  address: string;
}

// A pod's status shows its address only after its containers have started, which is too late for its rules.
// So the CNI plugin tells us the address, and holds the pod back until we have admitted it.
const PLUGIN_SCRIPT = `#!/bin/sh
lease=${NODE_DIR}/${LEASES_DIR}/$CNI_CONTAINERID admitted=${NODE_DIR}/${ADMITTED_DIR}/$CNI_CONTAINERID
[ "$CNI_COMMAND" != DEL ] || rm -f "$lease" "$admitted"
[ "$CNI_COMMAND" = ADD ] || exec ${NODE_DIR}/${CNI_DIR}/ptp
result=$(${NODE_DIR}/${CNI_DIR}/ptp) || { printf '%s' "$result"; exit 1; }
printf '%s\\n%s' "$CNI_ARGS" "$result" >"$admitted.draft" && mv "$admitted.draft" "$lease"
tries=1500
until [ -e "$admitted" ]; do
  [ $((tries -= 1)) -gt 0 ] || { echo '{"code": 11, "msg": "the network policy of the pod is not in force yet"}'; exit 1; }
  sleep 0.02
done
printf '%s' "$result"
`;

/** For a node that is starting, and so has no pods. */
export async function installCni(nodeDir: string): Promise<void> {
  for (const dir of [CNI_DIR, LEASES_DIR, ADMITTED_DIR]) {
    await rm(join(nodeDir, dir), { recursive: true, force: true });
    await mkdir(join(nodeDir, dir));
  }
  for (const name of ['ptp', 'host-local', 'loopback'])
    await symlink(`${findCniDir()}/${name}`, join(nodeDir, CNI_DIR, name));
  await writeFile(join(nodeDir, CNI_DIR, CNI_PLUGIN), PLUGIN_SCRIPT);
  await chmod(join(nodeDir, CNI_DIR, CNI_PLUGIN), 0o700);
}

async function readLease(nodeDir: string, id: string): Promise<Lease[]> {
  const [, args, result] = /^(.*)\n([^]*)$/.exec((await readIfPresent(join(nodeDir, LEASES_DIR, id))) ?? '') ?? [];
  if (!args || !result) return [];
  const pod = new URLSearchParams(args.replaceAll(';', '&'));
  const [address = ''] = (JSON.parse(result) as { ips: { address: string }[] }).ips[0]?.address.split('/') ?? [];
  return [
    {
      id,
      podKey: `${pod.get('K8S_POD_NAMESPACE')}/${pod.get('K8S_POD_NAME')}`,
      podUid: pod.get('K8S_POD_UID') ?? '',
      address,
    },
  ];
}

/** `known` saves reading a lease again: one never changes. */
export async function readLeases(nodeDir: string, known: Lease[]): Promise<Lease[]> {
  const byId = new Map(known.map((lease) => [lease.id, lease]));
  const ids = await readdir(join(nodeDir, LEASES_DIR));
  return (await Promise.all(ids.map(async (id) => byId.get(id) ?? readLease(nodeDir, id)))).flat();
}

export const admit = (nodeDir: string, { id }: Lease): Promise<void> => writeFile(join(nodeDir, ADMITTED_DIR, id), '');
