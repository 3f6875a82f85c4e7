import { createSocket } from 'node:dgram';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { output } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import { ingress, object, pod, service } from '../../support/manifests.ts';

const UPSTREAM_PORT = 5353;
export const DNS_FLAG = `--dns-upstreams=127.0.0.1:${UPSTREAM_PORT}`;

// An outside DNS server that answers every question with 192.0.2.7.
const upstream = createSocket('udp4', (query, { port, address }) => {
  const question = query.subarray(12, query.indexOf(0, 12) + 5);
  const header = Buffer.from([query[0], query[1], 0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0]);
  const answer = Buffer.from([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 30, 0, 4, 192, 0, 2, 7]);
  upstream.send(Buffer.concat([header, question, answer]), port, address);
});

/** vcm must have been started with `DNS_FLAG`. */
export function testNetwork(rig) {
  const { vcm } = rig;
  let dev;

  beforeAll(async () => {
    ({ dev } = rig);
    upstream.bind(UPSTREAM_PORT, '127.0.0.1');
    await dev.start(pod('web'));
  });
  afterAll(() => void upstream.close());

  const ADDRESS = { status: { loadBalancer: { ingress: [{ hostname: 'edge.example.com' }] } } };

  test('outside names are forwarded', async () => {
    await eventually(async () =>
      expect(await dev.sh('web', 'nslookup -type=a outside.example.')).toContain('192.0.2.7'),
    );
  });

  test('a call to an address that no pod has is refused, and does not circle between the node and the machine', async () => {
    const vacant = (await dev.get('pod web')).status.podIP.replace(/\d+\.\d+$/, '31.200');
    await expect(fetch(`http://${vacant}`, { signal: AbortSignal.timeout(8000) })).rejects.toMatchObject({
      cause: { code: 'EHOSTUNREACH' },
    });
  });

  test('an Ingress goes down with its TLS Secret, and its status comes up', async () => {
    const isDefault = { annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } };
    await vcm.super.apply(
      object('IngressClass', 'edge', { metadata: isDefault, spec: { controller: 'example.com/edge' } }),
    );
    await eventually(async () => expect(await dev.names('ingressclasses')).toEqual(['edge']));
    const data = { 'tls.crt': btoa('certificate'), 'tls.key': btoa('key') };
    await dev.apply(
      object('Secret', 'web-tls', { type: 'kubernetes.io/tls', data }),
      ingress('web', 'web.example.com', { tls: [{ hosts: ['web.example.com'], secretName: 'web-tls' }] }),
    );
    const inSuper = (what) => `${what} -n ${dev.superName()}`;
    const { spec } = await eventually(() => vcm.super.get(inSuper('ingress web')));
    expect(spec).toMatchObject({ ingressClassName: 'edge', rules: [{ host: 'web.example.com' }] });
    const secret = inSuper(`secret ${spec.tls[0].secretName}`);
    expect(await eventually(() => vcm.super.get(secret))).toMatchObject({ type: 'kubernetes.io/tls', data });

    await vcm.super.patch(inSuper('ingress web'), ADDRESS, '--subresource=status');
    await eventually(async () => expect(await dev.get('ingress web')).toMatchObject(ADDRESS));

    await dev.run('delete ingress web');
    await eventually(async () => expect(await vcm.super.refusal(`get ${secret}`)).toContain('not found'));
    expect(await vcm.super.names(inSuper('ingresses'))).toEqual([]);
  });

  test('a LoadBalancer gets the super cluster’s address, and its node port answers from outside', async () => {
    await dev.apply(service('web', { type: 'LoadBalancer' }));
    await vcm.super.patch(`service web -n ${dev.superName()}`, ADDRESS, '--subresource=status');
    await eventually(async () => expect(await dev.get('service web')).toMatchObject(ADDRESS));
    const { nodePort } = (await dev.get('service web')).spec.ports[0];
    const { hostIP } = (await dev.get('pod web')).status;
    await eventually(async () => expect(await output(['curl', '-sm3', `http://${hostIP}:${nodePort}`])).toBe('web'));
  });

  test('a Service keeps its address through every change of type', async () => {
    await dev.apply(service('shifting'));
    const { clusterIP } = (await dev.get('service shifting')).spec;
    const routing = ({ spec }) => [spec.type, spec.clusterIP, spec.ports[0].nodePort];
    for (const [verb, type] of [
      ['apply --server-side --force-conflicts', 'NodePort'],
      ['replace', 'LoadBalancer'],
      ['replace', 'ClusterIP'],
    ]) {
      const written = JSON.parse(await dev.run(`${verb} -o json -f -`, JSON.stringify(service('shifting', { type }))));
      expect(written.spec).toMatchObject({ type, clusterIP });
      await eventually(async () => {
        expect(routing(await vcm.super.get(`service shifting -n ${dev.superName()}`))).toEqual(routing(written));
      });
    }
  });
}
