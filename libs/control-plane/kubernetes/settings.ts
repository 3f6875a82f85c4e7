import type { Labels } from '#libs/kube/objects';
import type { KeyPair } from '#libs/pki/certificates';
import type { PodSettings } from './pod-settings.ts';

/** How the `kubernetes` driver is set up. */
export interface KubernetesSettings {
  pods: PodSettings;
  agent: { address: string; port: number; authority: KeyPair };
  /** Where vcm itself runs: pods with these labels in a namespace, or an address outside the cluster. */
  home: { namespace: string; labels: Labels } | { address: string };
  /** By default the node's. */
  dnsUpstreams?: string[];
  etcdSize: number;
}
