import { copyName, digest } from '#libs/domain/names';
import type { Scope } from '#libs/domain/policy';
import type { ConfigMap, Secret } from '#libs/kube/objects';
import { copyMetadata } from './metadata.ts';

// The kubelet needs to know these types. Others mean something to the super cluster's controllers.
const KEPT_TYPES = ['kubernetes.io/dockerconfigjson', 'kubernetes.io/dockercfg', 'kubernetes.io/tls'];

// Labels are left behind: they are how the super cluster's operators pick up configuration meant for them.
// `immutable` is too: the virtual cluster enforces it.
const bareMetadata = ({ metadata: { name, namespace, uid } }: ConfigMap | Secret, scope: Scope): Secret['metadata'] =>
  copyMetadata({ name, namespace, uid }, scope, copyName(name));

export function translateConfigMap(source: ConfigMap, scope: Scope): ConfigMap {
  return { metadata: bareMetadata(source, scope), data: source.data, binaryData: source.binaryData };
}

export function translateSecret(source: Secret, scope: Scope): Secret {
  const type = KEPT_TYPES.find((kept) => kept === source.type) ?? 'Opaque';
  return { metadata: bareMetadata(source, scope), type, data: source.data };
}

/** An object with a digest and a size in place of its content: enough to compare two, and safe and small to keep in memory. */
export function withoutContent<T extends ConfigMap & Secret>({ data = {}, binaryData = {}, ...rest }: T): T {
  const entries = [data, binaryData].map((map) => Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1)));
  // This annotation holds the content once more.
  delete rest.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  const content = JSON.stringify(entries);
  return { ...rest, data: { digest: digest(content), bytes: String(Buffer.byteLength(content)) } } as unknown as T;
}
