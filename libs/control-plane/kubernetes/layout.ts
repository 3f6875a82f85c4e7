import type { ClusterSpec } from '../driver.ts';
import type { ProgramName } from '../program.ts';

/** One StatefulSet: the programs that share each of its pods. */
export interface Group {
  name: string;
  replicas: number;
  programs: ProgramName[];
}

const SERVERS: ProgramName[] = ['kube-apiserver', 'kube-controller-manager', 'coredns'];

// One pod starts sooner than two that wait for each other.
const SINGLE: Group[] = [{ name: 'control-plane', replicas: 1, programs: ['etcd', ...SERVERS] }];
const HIGHLY_AVAILABLE: Group[] = [
  { name: 'etcd', replicas: 3, programs: ['etcd'] },
  { name: 'api', replicas: 2, programs: SERVERS },
];

export function layoutOf({ highAvailability, storageOnly }: ClusterSpec): Group[] {
  const layout = highAvailability ? HIGHLY_AVAILABLE : SINGLE;
  if (!storageOnly) return layout;
  return layout.map((group) =>
    group.programs.includes('etcd') ? { ...group, programs: ['etcd'] } : { ...group, replicas: 0 },
  );
}

export const podNamesOf = ({ name, replicas }: Group): string[] =>
  Array.from({ length: replicas }, (_, index) => `${name}-${index}`);

export const etcdMembersOf = (layout: Group[]): string[] =>
  layout.filter(({ programs }) => programs.includes('etcd')).flatMap(podNamesOf);
