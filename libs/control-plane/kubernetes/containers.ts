import type { Container } from '#libs/kube/objects';
import type { KeyPair } from '#libs/pki/certificates';
import { POD_PORTS } from '#libs/translate/service';
import type { ClusterSpec } from '../driver.ts';
import { argumentsOf, extended, pemFiles, type Program, type ProgramName } from '../program.ts';
import { ETCD_PORTS, ETCD_VOLUME_PATH } from '../programs/etcd.ts';
import type { PodSettings } from './pod-settings.ts';

export const DATA_VOLUME = 'data';
const FILES_PATH = '/etc/vcm';
const CONTROLLERS_PORT = 10_257;

type Check = Pick<NonNullable<Container['livenessProbe']>, 'httpGet' | 'tcpSocket'>;

const https = (port: number, path: string): Check => ({ httpGet: { scheme: 'HTTPS', port, path } });

const CHECKS: Record<ProgramName, { alive: Check; ready?: Check }> = {
  etcd: {
    alive: { httpGet: { port: ETCD_PORTS.metrics, path: '/metrics' } },
    ready: { httpGet: { port: ETCD_PORTS.metrics, path: '/health?exclude=NOSPACE' } },
  },
  'kube-apiserver': { alive: https(POD_PORTS.api, '/livez?exclude=etcd'), ready: https(POD_PORTS.api, '/readyz') },
  'kube-controller-manager': { alive: https(CONTROLLERS_PORT, '/healthz') },
  coredns: { alive: { tcpSocket: { port: POD_PORTS.dns } }, ready: { tcpSocket: { port: POD_PORTS.dns } } },
};

type Release = Pick<ClusterSpec, 'release' | 'source'>;

function imageOf(
  name: ProgramName,
  { release, source }: Release,
  { registry, etcdImage, corednsImage }: PodSettings,
): string {
  if (name === 'etcd' || name === 'coredns') return `${registry}/${name === 'etcd' ? etcdImage : corednsImage}`;
  return `${source ?? registry}/${name}:v${release}`;
}

/** What a program needs in a pod, and not as a process. `identity` serves the controllers' health check. */
export function forPod(program: Program, isReplicated: boolean, identity: KeyPair): Program {
  if (program.name === 'kube-controller-manager') {
    const tls = { 'tls-cert-file': 'controllers.crt', 'tls-private-key-file': 'controllers.key' };
    const flags = { 'secure-port': CONTROLLERS_PORT, 'leader-elect': isReplicated, ...tls };
    return extended(program, { flags, files: pemFiles('controllers', identity) });
  }
  if (program.name !== 'kube-apiserver' || !isReplicated) return program;
  // It goes on serving until its Service has stopped sending it calls.
  return extended(program, { flags: { 'shutdown-delay-duration': '3s', 'shutdown-send-retry-after': true } });
}

export function containerOf({ name, flags, env = {} }: Program, release: Release, settings: PodSettings): Container {
  const program = name as ProgramName;
  const { alive, ready } = CHECKS[program];
  return {
    name,
    image: imageOf(program, release, settings),
    imagePullPolicy: 'IfNotPresent',
    // CoreDNS is its image's entry point, and not on its PATH.
    command: name === 'coredns' ? undefined : [name],
    args: argumentsOf(flags),
    workingDir: FILES_PATH,
    env: [
      { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      ...Object.entries(env).map(([variable, value]) => ({ name: variable, value })),
    ],
    resources: settings.resources[program],
    volumeMounts: [
      { name, mountPath: FILES_PATH, readOnly: true },
      ...(name === 'etcd' ? [{ name: DATA_VOLUME, mountPath: ETCD_VOLUME_PATH }] : []),
    ],
    livenessProbe: { ...alive, initialDelaySeconds: 30, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6 },
    readinessProbe: ready && { ...ready, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 3 },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      // The official programs carry this capability in their files, and do not start without it.
      capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
    },
  };
}
