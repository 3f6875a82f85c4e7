import { expect } from '@jest/globals';
import { eventually } from '../../support/eventually.ts';
import { container, pod } from '../../support/manifests.ts';

// The kubelet collects dead containers once a minute. The runtime reads /etc/passwd to start a container, so a pipe in
// its place keeps the second one between created and running for longer than that.
const CRASH_ONCE = '[ -e /etc/ran ] && exec sleep 9999; touch /etc/ran; mkfifo /etc/passwd; exit 42';
const LET_IT_START = 'sleep 70; mv /state/passwd /state/pipe; echo root:x:0:0::/:/bin/sh >/state/pipe; exec sleep 9999';

const running = (name, script, mountPath) =>
  container({ name, command: ['sh', '-c', script], volumeMounts: [{ name: 'state', mountPath }] });

/** It runs in the super cluster, beside the other topics. */
export const beginSlowRestart = ({ vcm }) =>
  vcm.super.apply(
    pod('slow-restart', {
      volumes: [{ name: 'state', emptyDir: {} }],
      containers: [running('helper', LET_IT_START, '/state'), running('main', CRASH_ONCE, '/etc')],
    }),
  );

export async function expectLastCrashKept({ vcm }) {
  const { lastState } = await eventually(async () => {
    const [, main] = (await vcm.super.get('pod slow-restart')).status.containerStatuses;
    if (!main.ready || main.restartCount !== 1) throw new Error(JSON.stringify(main));
    return main;
  }, 120);
  expect(lastState.terminated?.exitCode).toBe(42);
}
