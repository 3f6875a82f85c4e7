import { contains } from '#libs/domain/compare';
import { digest } from '#libs/domain/names';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { KubeObject } from './objects.ts';
import type { Reflector } from './reflector.ts';

const DIGEST_ANNOTATION = `${OUR_DOMAIN}/digest`;

// Admission may change what we write. What it made of our write is right, however it differs.
const asWritten = new WeakSet<KubeObject>();

/**
 * Makes `current` hold everything in `wanted`, by server-side apply, so that what others added stays. It writes
 * nothing if that is so already. `body` gives the whole object where `wanted` is only what the store keeps of it.
 */
export async function applyIfChanged<T extends KubeObject>(
  store: Reflector<T>,
  wanted: T,
  current: T | undefined,
  body: () => T | Promise<T> = () => wanted,
): Promise<T> {
  const wantedDigest = digest(JSON.stringify(wanted));
  const sameSource = current?.metadata.annotations?.[DIGEST_ANNOTATION] === wantedDigest;
  if (current && sameSource && (asWritten.has(current) || contains(current, wanted))) return current;
  const object = await body();
  const annotations = { ...object.metadata.annotations, [DIGEST_ANNOTATION]: wantedDigest };
  const metadata = { ...object.metadata, annotations, uid: current?.metadata.uid };
  const written = store.remember(await store.client.apply(store.resource, { ...object, metadata }));
  asWritten.add(written);
  return written;
}
