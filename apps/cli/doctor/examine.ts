import { newId } from '#libs/domain/tokens';
import {
  type ProbeNamespace,
  checkNetworkPolicy,
  checkOwnNode,
  openProbeNamespace,
  probePod,
} from '#libs/isolation/network-probe';
import { KubeClient } from '#libs/kube/client';
import { hasStatus } from '#libs/kube/kube-error';
import { kubeconfigConnection } from '#libs/kube/kubeconfig-connection';
import type { Node } from '#libs/kube/objects';
import { NODES, PODS, STORAGE_CLASSES } from '#libs/kube/resources';
import { describeError, UserError } from '#libs/runtime/errors';
import { isDefaultClass } from '#libs/translate/classes';

/** Resolves to what is wrong, or to undefined. */
type Check = (place: ProbeNamespace) => Promise<string | undefined>;

async function checkPodSecurity(place: ProbeNamespace): Promise<string | undefined> {
  const pod = probePod(place, 'host', 'true');
  try {
    await place.client.create(PODS, { ...pod, spec: { ...pod.spec, hostPID: true } }, { dryRun: 'All' });
    return 'A host-level pod is admitted. Turn on PodSecurity admission, and do not exempt the user that vcm runs as.';
  } catch (error) {
    if (hasStatus(error, 403) && error.message.includes('PodSecurity')) return undefined;
    throw error;
  }
}

async function checkStorage({ client }: ProbeNamespace): Promise<string | undefined> {
  return (await client.list(STORAGE_CLASSES)).some(isDefaultClass) ? undefined : 'Claims will have to name a class.';
}

const CHECKS: [claim: string, check: Check, isVital: boolean][] = [
  ['Pod Security is enforced', checkPodSecurity, true],
  ['NetworkPolicy is enforced', checkNetworkPolicy, true],
  ['Pods are kept from their node', checkOwnNode, true],
  ['There is a default StorageClass', checkStorage, false],
];

const isTainted = ({ spec }: Node): boolean => spec?.taints?.some(({ effect }) => effect === 'NoSchedule') ?? false;

/** Prints a line for each check, and resolves to whether the vital ones hold. */
export async function examine(kubeconfig: string, image: string): Promise<boolean> {
  await using client = new KubeClient(await kubeconfigConnection(kubeconfig));
  const open = async (): Promise<ProbeNamespace> =>
    openProbeNamespace(client, image, {
      owner: `doctor-${newId()}`,
      toleratesAll: (await client.list(NODES)).every(isTainted),
    });
  await using place = await open().catch((error: unknown) => {
    throw new UserError(`Cannot use the super cluster: ${describeError(error)}`);
  });
  let isSound = true;
  for (const [claim, check, isVital] of CHECKS) {
    const [verdict, why] = await check(place).then(
      (problem) => [problem ? 'no' : 'yes', problem],
      (error: unknown) => ['unknown', `${describeError(error)} (--image names another)`],
    );
    console.log(`${claim}: ${verdict}${why ? `. ${why}` : ''}`);
    if (isVital && verdict !== 'yes') isSound = false;
  }
  return isSound;
}
