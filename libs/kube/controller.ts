import { FairQueue, type Lane } from './fair-queue.ts';
import { keyOf, type KubeObject } from './objects.ts';
import type { Reflector } from './reflector.ts';

export interface ControllerSpec<T extends KubeObject> {
  objects: Reflector<T>;
  /** Called for each object that is new or has changed, and again if it throws. */
  reconcile: (object: T, lane: Lane) => Promise<void>;
  onError: (error: unknown, key: string) => void;
}

/** A controller of one kind, for those that serve no tenant in particular. */
export function startController<T extends KubeObject>(
  spec: ControllerSpec<T>,
): AsyncDisposable & { revisit: (key: string) => void } {
  const { objects, reconcile, onError } = spec;
  const lane: Lane = new FairQueue({ concurrency: 4, perLane: 4 }).lane({
    async reconcile(key) {
      const object = objects.get(key);
      if (object) await reconcile(object, lane);
    },
    onError,
  });
  objects.onChange(({ metadata }) => lane.add(keyOf(metadata)));
  return {
    revisit: (key) => lane.add(key),
    async [Symbol.asyncDispose]() {
      objects.stop();
      await lane.close();
    },
  };
}
