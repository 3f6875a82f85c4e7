import { type Hierarchy, isUnified } from '#libs/runtime/cgroup';

/** Where the node's directory and programs are in its own mount namespace. Short, as the paths of sockets must be. */
export const NODE_DIR = '/run/vcm';
export const NODE_PROGRAMS = '/run/vcm-programs';

/** With cgroup v2, the leaf that holds the node's own processes. */
export const SYSTEM_CGROUP = 'system';

// The kubelet insists on these, and would set them for the whole machine. It gets files that say so instead.
const KERNEL_STAND_INS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

const standIns = Object.entries(KERNEL_STAND_INS).map(
  ([name, value], index) => `echo ${value} >/run/sysctl-${index}; mount --bind /run/sysctl-${index} /proc/sys/${name}`,
);

function cgroupMounts(cgroups: Hierarchy[]): string[] {
  const mounts = cgroups.map(
    ({ type, options, mountPoint }) => `mkdir -p ${mountPoint}; mount -t ${type} -o ${options} cgroup ${mountPoint}`,
  );
  if (!cgroups.some(isUnified)) return ['mount -t tmpfs tmpfs /sys/fs/cgroup', ...mounts];
  return [...mounts, `mkdir /sys/fs/cgroup/${SYSTEM_CGROUP}`, `echo 0 >/sys/fs/cgroup/${SYSTEM_CGROUP}/cgroup.procs`];
}

/**
 * Process 1 of the node, started in the node's directory with that of its programs as `$0`. It hides the places that
 * kubelet and containerd would write to, then reaps orphans. When it ends, the kernel ends all that is in the node.
 */
export const initScript = (cgroups: Hierarchy[]): string => `set -e
exec 3<"$0"
mount -t tmpfs -o mode=755 tmpfs /run
mkdir ${NODE_DIR} ${NODE_PROGRAMS}
mount --no-canonicalize --bind /proc/1/cwd ${NODE_DIR}
mount --no-canonicalize --bind /proc/1/fd/3 ${NODE_PROGRAMS}
for hidden in /var/lib /var/log; do mount -t tmpfs -o mode=755 tmpfs $hidden; done
[ -e /etc/resolv.conf ] || install -D /dev/null "$(readlink -m /etc/resolv.conf)"
mount --bind ${NODE_DIR}/resolv.conf /etc/resolv.conf
umount --recursive --lazy /sys
mount -t sysfs sysfs /sys
${[...cgroupMounts(cgroups), ...standIns].join('\n')}
mount --make-rshared /
touch /run/ready
while :; do sleep 86400 & wait; done
`;
