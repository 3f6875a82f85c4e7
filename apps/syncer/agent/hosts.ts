// Names that resolve nowhere. A tenant's API server sends every outgoing call through the agent, which answers these itself.
export const HOOKS_HOST = 'hooks.vcm.internal';
export const METRICS_HOST = 'metrics.vcm.internal';

export const SERVICE_HOOK_PATH = '/services';
export const MIRROR_HOOK_PATH = '/mirrors';
export const GUARD_HOOK_PATH = '/guards';

/** The API server checks the certificate of an aggregated API against the name of its Service. */
export const METRICS_SERVICE = { namespace: 'kube-system', name: 'vcm-metrics' };
