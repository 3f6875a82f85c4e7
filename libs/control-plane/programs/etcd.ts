import { issueCertificate, trustedBy } from '#libs/pki/certificates';
import { extended, pemFiles, type EtcdRing, type Plane, type Program } from '../program.ts';

// Sockets in the control plane's private directory: nothing on the network reaches etcd. It wants a port in their names.
export const ETCD_SOCKET = 'etcd-client:0';
export const ETCD_PEER_SOCKET = 'etcd-peer:0';
const [SOCKET_URL, PEER_SOCKET_URL] = [`unix://${ETCD_SOCKET}`, `unix://${ETCD_PEER_SOCKET}`];

export const ETCD_PORTS = { client: 2379, peer: 2380, metrics: 2381 };
export const ETCD_VOLUME_PATH = '/var/lib/etcd';

/** A name in each pod's hosts file, so that the super cluster's DNS is not needed. */
export const memberHost = (member: string): string => `${member}.etcd.vcm.internal`;

const urlOf = (host: string, port: keyof typeof ETCD_PORTS): string => `https://${host}:${ETCD_PORTS[port]}`;

const SHARED: Program = {
  name: 'etcd',
  flags: {
    'enable-grpc-gateway': false,
    // Entries stay in memory until the next snapshot.
    'snapshot-count': 5000,
    logger: 'zap',
    'log-level': 'warn',
  },
  files: {},
};

const HEADROOM_BYTES = 2 ** 28;

// A lone member has nobody to wait for.
const ALONE = { 'heartbeat-interval': 40, 'election-timeout': 200 };

const ON_SOCKETS = {
  ...ALONE,
  'data-dir': 'etcd',
  'listen-client-urls': SOCKET_URL,
  'advertise-client-urls': SOCKET_URL,
  'listen-peer-urls': PEER_SOCKET_URL,
  'initial-advertise-peer-urls': PEER_SOCKET_URL,
  'initial-cluster': `default=${PEER_SOCKET_URL}`,
};

async function onNetwork({ members, authority }: EtcdRing): Promise<Partial<Program>> {
  const name = '$(POD_NAME)';
  const identity = await issueCertificate(authority, { commonName: 'etcd', hosts: [memberHost('*')], isPeer: true });
  const tls = {
    'cert-file': 'etcd.crt',
    'key-file': 'etcd.key',
    'trusted-ca-file': 'etcd-ca.crt',
    'client-cert-auth': true,
  };
  return {
    flags: {
      // A member that comes back must not unseat the leader.
      ...(members.length === 1 ? ALONE : { 'pre-vote': true }),
      name,
      'data-dir': `${ETCD_VOLUME_PATH}/data`,
      'listen-client-urls': urlOf('0.0.0.0', 'client'),
      'advertise-client-urls': urlOf(memberHost(name), 'client'),
      'listen-peer-urls': urlOf('0.0.0.0', 'peer'),
      'initial-advertise-peer-urls': urlOf(memberHost(name), 'peer'),
      'listen-metrics-urls': `http://0.0.0.0:${ETCD_PORTS.metrics}`,
      'initial-cluster': members.map((member) => `${member}=${urlOf(memberHost(member), 'peer')}`),
      ...tls,
      ...Object.fromEntries(Object.entries(tls).map(([flag, value]) => [`peer-${flag}`, value])),
      // A member's name leads to its Service, and its calls come from its pod.
      'experimental-peer-skip-client-san-verification': true,
    },
    files: { 'etcd-ca.crt': trustedBy(authority), ...pemFiles('etcd', identity) },
  };
}

export async function etcd({ etcdRing: ring, etcdSize, hasHeadroom }: Plane): Promise<Program> {
  return extended(
    extended(SHARED, {
      flags: { 'quota-backend-bytes': Math.round(hasHeadroom ? etcdSize + HEADROOM_BYTES : etcdSize) },
    }),
    ring ? await onNetwork(ring) : { flags: ON_SOCKETS },
  );
}

/** What an API server needs to reach that etcd. */
export async function etcdAccess(ring?: EtcdRing): Promise<Partial<Program>> {
  if (!ring) return { flags: { 'etcd-servers': SOCKET_URL } };
  const identity = await issueCertificate(ring.authority, { commonName: 'kube-apiserver' });
  return {
    flags: {
      'etcd-servers': ring.members.map((member) => urlOf(memberHost(member), 'client')),
      'etcd-cafile': 'etcd-ca.crt',
      'etcd-certfile': 'etcd-client.crt',
      'etcd-keyfile': 'etcd-client.key',
    },
    files: { 'etcd-ca.crt': trustedBy(ring.authority), ...pemFiles('etcd-client', identity) },
  };
}
