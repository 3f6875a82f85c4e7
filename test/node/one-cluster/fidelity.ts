import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { decodeJwt } from 'jose';
import { eventually } from '../../support/eventually.ts';
import { claim, container, object, pod, service } from '../../support/manifests.ts';
import { TOOLBOX } from '../../support/toolbox.ts';

export function testFidelity(rig) {
  const { vcm } = rig;
  let dev, podB;

  beforeAll(async () => {
    ({ dev } = rig);
    [, podB] = await dev.start(pod('a'), pod('b'));
  });

  const answersOf = async (name) =>
    new Set((await dev.sh('a', `for i in $(seq 20); do curl -sm 2 ${name}; done`)).split('\n'));

  test('an ephemeral volume never mounts a claim that is not its pod’s', async () => {
    await dev.apply(claim('scratch-data'));
    await dev.apply(
      pod('scratch', { volumes: [{ name: 'data', ephemeral: { volumeClaimTemplate: { spec: claim('any').spec } } }] }),
    );
    await eventually(async () => expect(await dev.events('scratch')).toContain('not created for pod'));
    expect(await vcm.super.names(`pods -n ${dev.superName()}`)).not.toContain('scratch');
    // The pod's own claim takes the name at once, so kubectl might never see it free.
    await dev.run('delete pvc scratch-data --wait=false');
    await dev.ready('scratch');
  });

  test('a Service update that is refused sends no traffic elsewhere', async () => {
    await dev.apply(service('steady', { selector: { app: 'a' } }));
    await dev.run('create quota none --hard=services.nodeports=0');
    await eventually(async () => expect((await dev.get('quota none')).status.used).toBeDefined());
    const change = JSON.stringify({ spec: { type: 'NodePort', selector: { app: 'b' } } });
    expect(await dev.refusal(['patch', 'service', 'steady', '-p', change])).toContain('exceeded quota');
    expect((await vcm.super.get(`service steady -n ${dev.superName()}`)).spec.selector).toEqual({ app: 'a' });
    await dev.run('delete quota none');
  });

  test('a Service that loses its selector follows its hand-written endpoints alone', async () => {
    await dev.apply(service('manual', { selector: { app: 'a' } }));
    await eventually(async () => expect(await answersOf('manual')).toEqual(new Set(['a'])));
    await dev.patch('service manual', { spec: { selector: null } });
    await dev.run('delete endpointslices -l kubernetes.io/service-name=manual');
    const subsets = [{ addresses: [{ ip: podB.status.podIP }], ports: [{ port: 8080 }] }];
    await dev.run('replace -f -', JSON.stringify(object('Endpoints', 'manual', { subsets })));
    await eventually(async () => expect(await answersOf('manual')).toEqual(new Set(['b'])));
  });

  test('one refused change to a pod holds up no other', async () => {
    await dev.run('label namespace default pod-security.kubernetes.io/enforce=privileged');
    await dev.start(pod('gated', { containers: [container({ resources: { requests: { cpu: '10m' } } })] }));
    await dev.run(`debug gated --image=${TOOLBOX} -c refused --profile=sysadmin -- true`);
    await dev.run(`debug gated --image=${TOOLBOX} -c allowed --profile=baseline -- echo debugged`);
    await eventually(async () => expect(await dev.run('logs gated -c allowed')).toBe('debugged'));
    await eventually(async () => expect(await dev.events('gated')).toContain('violates PodSecurity'));
  });

  test('what the tenant writes to a load balancer’s status and to the default class stays', async () => {
    const address = { status: { loadBalancer: { ingress: [{ hostname: 'own.example.com' }] } } };
    await dev.apply(service('balanced', { type: 'LoadBalancer' }));
    await dev.patch('service balanced', address, '--subresource=status');
    await dev.run('annotate --overwrite storageclass standard storageclass.kubernetes.io/is-default-class=false');
    await sleep(2000);
    expect(await dev.get('service balanced')).toMatchObject(address);
    expect(await dev.run('get storageclass')).not.toContain('(default)');

    const sentDown = () => vcm.super.names(`persistentvolumeclaims -n ${dev.superName()}`);
    await dev.apply(claim('classless'));
    await eventually(async () => expect(await dev.events('classless')).toContain('Name a StorageClass'));
    expect(await sentDown()).not.toContain('classless');
    await dev.run('annotate --overwrite storageclass standard storageclass.kubernetes.io/is-default-class=true');
    await eventually(async () => expect(await sentDown()).toContain('classless'));
  });

  test('the default token is extended as an API server’s is, and one with a tight mode is readable', async () => {
    await dev.start(
      pod('user', {
        securityContext: { runAsUser: 1000 },
        containers: [container({ volumeMounts: [{ name: 'token', mountPath: '/token' }] })],
        volumes: [
          { name: 'token', projected: { defaultMode: 0o400, sources: [{ serviceAccountToken: { path: 'token' } }] } },
        ],
      }),
    );
    const lifetime = async (dir) => {
      const { exp, iat } = decodeJwt(await dev.sh('user', `cat ${dir}/token`));
      return exp - iat;
    };
    expect([await lifetime('/token'), await lifetime('/var/run/secrets/kubernetes.io/serviceaccount')]).toEqual([
      3600,
      365 * 86_400,
    ]);
  });

  test('a termination message comes up as it was written', async () => {
    const command = ['sh', '-c', 'printf "wrote vcm.yaml" >/dev/termination-log'];
    await dev.apply(pod('brief', { restartPolicy: 'Never', containers: [container({ command })] }));
    await eventually(async () =>
      expect((await dev.get('pod brief')).status.containerStatuses[0].state.terminated.message).toBe('wrote vcm.yaml'),
    );
  });
}
