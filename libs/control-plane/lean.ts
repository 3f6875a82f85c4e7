import { extended, type Program } from './program.ts';

// A cache saves work where many watch or much changes. For these kinds it only takes memory.
const UNCACHED = {
  '': 'limitranges persistentvolumes podtemplates replicationcontrollers resourcequotas',
  '.admissionregistration.k8s.io':
    'mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations',
  '.apiregistration.k8s.io': 'apiservices',
  '.apps': 'controllerrevisions',
  '.autoscaling': 'horizontalpodautoscalers',
  '.batch': 'cronjobs',
  '.certificates.k8s.io': 'certificatesigningrequests',
  '.flowcontrol.apiserver.k8s.io': 'flowschemas prioritylevelconfigurations',
  '.networking.k8s.io': 'ingressclasses ipaddresses networkpolicies servicecidrs',
  '.node.k8s.io': 'runtimeclasses',
  '.policy': 'poddisruptionbudgets',
  '.rbac.authorization.k8s.io': 'clusterrolebindings clusterroles rolebindings roles',
  '.resource.k8s.io': 'deviceclasses resourceclaims resourceclaimtemplates resourceslices',
  '.scheduling.k8s.io': 'priorityclasses',
  '.storage.k8s.io':
    'csidrivers csinodes csistoragecapacities storageclasses volumeattachments volumeattributesclasses',
};

// Histograms with a series for every kind and verb. apiserver_request_duration_seconds stays.
const UNMEASURED = [
  'apiserver_admission_controller_admission_duration_seconds',
  'apiserver_request_body_size_bytes',
  'apiserver_request_filter_duration_seconds',
  'apiserver_request_sli_duration_seconds',
  'apiserver_response_sizes',
  'apiserver_watch_events_sizes',
  'etcd_request_duration_seconds',
];

const uncached = Object.entries(UNCACHED).flatMap(([group, kinds]) =>
  kinds.split(' ').map((kind) => `${kind}${group}#0`),
);

// Go lets a heap grow by GOGC percent between collections. Its default of 100 doubles an idle program's memory.
const env = { GOGC: '40', GODEBUG: 'memprofilerate=0,adaptivestackstart=0', MALLOC_ARENA_MAX: '1' };

/** Trades processor time for memory, of which a machine with many idle clusters runs out first. */
export function lean(program: Program): Program {
  const flags = { 'watch-cache-sizes': uncached, 'disabled-metrics': UNMEASURED };
  return extended(program, { env, flags: program.name === 'kube-apiserver' ? flags : {} });
}
