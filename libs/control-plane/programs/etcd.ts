import type { Program } from '../program.ts';

// Sockets in the control plane's private directory: nothing on the network reaches etcd. It wants a port in their names.
export const ETCD_SOCKET = 'etcd-client:0';
export const ETCD_URL = `unix://${ETCD_SOCKET}`;
export const ETCD_PEER_SOCKET = 'etcd-peer:0';
const PEER_URL = `unix://${ETCD_PEER_SOCKET}`;

export function etcd(): Program {
  return {
    name: 'etcd',
    flags: {
      'data-dir': 'etcd',
      'listen-client-urls': ETCD_URL,
      'advertise-client-urls': ETCD_URL,
      'listen-peer-urls': PEER_URL,
      'initial-advertise-peer-urls': PEER_URL,
      'initial-cluster': `default=${PEER_URL}`,
      'enable-grpc-gateway': false,
      // A lone member has nobody to wait for.
      'heartbeat-interval': 40,
      'election-timeout': 200,
      // Entries stay in memory until the next snapshot.
      'snapshot-count': 5000,
      logger: 'zap',
      'log-level': 'warn',
    },
    files: {},
  };
}
