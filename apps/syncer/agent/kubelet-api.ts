import { KubeError } from '#libs/kube/kube-error';
import { keyOf, type Pod } from '#libs/kube/objects';
import { pathOf, PODS } from '#libs/kube/resources';
import { originUid } from '#libs/translate/metadata';
import { containersOf } from '#libs/translate/pod/step';
import type { Session } from '../engine/session.ts';
import { POD_COPIES, TENANT_PODS } from '../engine/watches.ts';

const ROUTE = /^\/(containerLogs|exec|attach|portForward)\/([^/]+)\/([^/]+)(?:\/([^/]+))?$/;

const SUBRESOURCES: Record<string, string> = {
  containerLogs: 'log',
  exec: 'exec',
  attach: 'attach',
  portForward: 'portforward',
};

/** Each parameter that may pass, by the kubelet's name for it and the API server's. */
const PARAMETERS = new Map([
  ['input', 'stdin'],
  ['output', 'stdout'],
  ['error', 'stderr'],
  ['port', 'ports'],
  ...[
    'command',
    'tty',
    'follow',
    'previous',
    'timestamps',
    'sinceSeconds',
    'sinceTime',
    'tailLines',
    'limitBytes',
    'stream',
  ].map((name): [string, string] => [name, name]),
]);

/** The copy of a tenant's pod. Containers that the super cluster injected are not the tenant's to enter. */
function ownCopy(session: Session, key: string, container: string | undefined): Pod {
  const pod = session.watch(TENANT_PODS).get(key);
  const copy = session.copies(POD_COPIES).of(key);
  if (!pod || !copy || originUid(copy) !== pod.metadata.uid)
    throw new KubeError(404, 'NotFound', `The pod ${key} is not running`);
  if (container !== undefined && !containersOf(pod.spec).some(({ name }) => name === container)) {
    throw new KubeError(404, 'NotFound', `The pod ${key} has no container ${container}`);
  }
  return copy;
}

/** vn-agent: the path on the super API server for a call that a virtual cluster meant for a kubelet. */
export function superPathFor(session: Session, { pathname, searchParams }: URL): string {
  const [, action = '', namespace, name = '', container] = ROUTE.exec(pathname) ?? [];
  const subresource = SUBRESOURCES[action];
  if (!subresource || (action === 'portForward') === Boolean(container)) {
    throw new KubeError(404, 'NotFound', 'A vNode serves only the logs, exec, attach and port-forward of its pods');
  }
  const copy = ownCopy(session, keyOf({ namespace, name }), container);
  const query = new URLSearchParams(container ? { container } : {});
  for (const [parameter, value] of searchParams) {
    const renamed = PARAMETERS.get(parameter);
    if (renamed) query.append(renamed, value);
  }
  return `${pathOf(PODS, copy.metadata)}/${subresource}?${query.toString()}`;
}
