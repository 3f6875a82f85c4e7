import type { PodStep } from './step.ts';

export const CLUSTER_DOMAIN = 'cluster.local';
const MOST_NAMESERVERS = 3;
const MOST_SEARCHES = 32;

/** What a kubelet would write for the virtual cluster's DNS, merged with the user's settings in the same way. */
export const withTenantDns: PodStep = ({ spec }, { metadata }, { dnsIp }) => {
  if (spec.dnsPolicy === 'None' || spec.dnsPolicy === 'Default') return;
  const { nameservers = [], searches = [], options = [] } = spec.dnsConfig ?? {};
  const zones = [`${metadata.namespace}.svc.${CLUSTER_DOMAIN}`, `svc.${CLUSTER_DOMAIN}`, CLUSTER_DOMAIN];
  spec.dnsPolicy = 'None';
  spec.dnsConfig = {
    ...spec.dnsConfig,
    nameservers: [...new Set([dnsIp, ...nameservers])].slice(0, MOST_NAMESERVERS),
    searches: [...new Set([...zones, ...searches])].slice(0, MOST_SEARCHES),
    options: options.some(({ name }) => name === 'ndots') ? options : [{ name: 'ndots', value: '5' }, ...options],
  };
};
