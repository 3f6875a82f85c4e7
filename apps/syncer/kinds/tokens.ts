import { tokenSecretName } from '#libs/domain/names';
import { OUR_DOMAIN, ownerLabels } from '#libs/domain/ownership';
import { keyOf, type Pod, type Secret, type ServiceAccount } from '#libs/kube/objects';
import { SERVICE_ACCOUNTS } from '#libs/kube/resources';
import { TokenSigner } from '#libs/pki/service-account-token';
import { originKey, originUid } from '#libs/translate/metadata';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import { tokenRequestsOf } from '#libs/translate/pod/tokens';
import { Refusal } from '#libs/translate/refusal';
import type { Kind } from '../engine/kind.ts';
import { asRefusal, reportingRefusal } from '../engine/refusals.ts';
import { POD_COPIES, SECRETS, TENANT_PODS, type Watch } from '../engine/watches.ts';

const ROTATION = `${OUR_DOMAIN}/rotation`;
const RENEW_AT = `${OUR_DOMAIN}/renew-at`;
const POD = `${OUR_DOMAIN}/pod`;
// As the kubelet does it.
const RENEW_AT_SHARE = 0.8;
const RENEW_WITHIN_SECONDS = 86_400;

const ACCOUNTS: Watch<ServiceAccount> = {
  resource: SERVICE_ACCOUNTS,
  keep: ({ metadata: { name, namespace, uid, resourceVersion } }) => ({
    metadata: { name, namespace, uid, resourceVersion },
  }),
};

/** A Secret for each pod with its tokens. The pod's copy owns it, so it goes with that. Keys are those of pods. */
export const tokens: Kind = {
  name: 'tokens',
  start(session, enqueue) {
    const rotation = session.cluster.keys.rotatedAt?.toString();
    const pods = session.watch(TENANT_PODS);
    const accounts = session.watch(ACCOUNTS);
    const copies = session.copies(POD_COPIES);
    const secrets = session.copies(SECRETS);
    const signer = new TokenSigner(session.cluster.keys.serviceAccounts);
    copies.onChange((copy, { previous }) => previous ?? enqueue(originKey(copy) ?? ''));
    secrets.onChange(({ metadata: { annotations } }, { current }) => {
      if (!current && annotations?.[POD]) enqueue(annotations[POD], 'background');
    });

    async function tokenSecret(pod: Pod, copy: Pod, renewAt: number): Promise<Secret> {
      const ref = { namespace: pod.metadata.namespace ?? '', name: pod.spec.serviceAccountName ?? 'default' };
      const account = accounts.get(keyOf(ref)) ?? (await session.tenant.get(SERVICE_ACCOUNTS, ref));
      if (!account) throw new Refusal(`No token can be issued: the ServiceAccount "${ref.name}" does not exist.`);
      const data: Record<string, string> = {};
      for (const { key, ...request } of tokenRequestsOf(pod)) {
        data[key] = btoa(
          await signer.sign({ ...request, namespace: ref.namespace, account: account.metadata, pod: pod.metadata }),
        );
      }
      const { name, namespace, uid = '' } = copy.metadata;
      const metadata = {
        name: tokenSecretName(pod.metadata.uid ?? ''),
        namespace,
        labels: ownerLabels(session.scope),
        annotations: {
          [POD]: keyOf(pod.metadata),
          [RENEW_AT]: new Date(renewAt).toISOString(),
          ...(rotation && { [ROTATION]: rotation }),
        },
        ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name, uid }],
      };
      return { metadata, data };
    }

    async function issue(pod: Pod, copy: Pod, current: Secret | undefined, lifetimes: number[]): Promise<number> {
      const renewAt = Date.now() + 1000 * Math.min(RENEW_WITHIN_SECONDS, RENEW_AT_SHARE * Math.min(...lifetimes));
      const secret = await tokenSecret(pod, copy, renewAt);
      const write = current
        ? session.host.replace(SECRETS.resource, secret)
        : session.host.create(SECRETS.resource, secret);
      secrets.reflector.remember(await write.catch(asRefusal(session, pod.metadata.namespace)));
      return renewAt;
    }

    async function reconcile(key: string): Promise<void> {
      const pod = pods.get(key);
      const copy = copies.of(key);
      if (!pod || !copy || originUid(copy) !== pod.metadata.uid || hasEnded(copy)) return;
      const lifetimes = tokenRequestsOf(pod).map(({ seconds }) => seconds);
      if (lifetimes.length === 0) return;
      const name = tokenSecretName(pod.metadata.uid ?? '');
      const current = secrets.reflector.get(keyOf({ namespace: copy.metadata.namespace, name }));
      const isThisCopys = current?.metadata.ownerReferences?.[0]?.uid === copy.metadata.uid;
      const isThisKeys = current?.metadata.annotations?.[ROTATION] === rotation;
      let renewAt = isThisCopys && isThisKeys ? Date.parse(current?.metadata.annotations?.[RENEW_AT] ?? '') : 0;
      if (!(renewAt > Date.now())) {
        renewAt = await issue(pod, copy, current, lifetimes).catch(
          reportingRefusal(session, TENANT_PODS.resource, pod),
        );
      }
      enqueue(key, { afterMs: renewAt - Date.now() });
    }

    return { keys: () => pods.keys(), reconcile };
  },
};
