import { existsSync } from 'node:fs';
import { announce, isOnPath, runStep, SetupError } from './commands.ts';

/** Where distributions put the CNI plugins. */
const CNI_DIRS = ['/usr/lib/cni', '/usr/libexec/cni', '/opt/cni/bin'];

export const findCniDir = (): string | undefined => CNI_DIRS.find((dir) => existsSync(`${dir}/ptp`));

/** Debian's name for each, and a test for having it. */
type Packages = Record<string, () => boolean>;

export const NODE_PACKAGES: Packages = {
  busybox: () => isOnPath('busybox'),
  containerd: () => isOnPath('containerd'),
  'containernetworking-plugins': () => findCniDir() !== undefined,
  e2fsprogs: () => isOnPath('mkfs.ext4'),
  iproute2: () => isOnPath('ip'),
  nftables: () => isOnPath('nft'),
  slirp4netns: () => isOnPath('slirp4netns'),
};

export const TEST_PACKAGES: Packages = {
  chromium: () => isOnPath('chromium'),
  curl: () => isOnPath('curl'),
  'docker-registry': () => isOnPath('docker-registry'),
  'python3-kubernetes': () => existsSync('/usr/lib/python3/dist-packages/kubernetes'),
};

export function installSystemPackages(packages: Packages): void {
  const missing = Object.keys(packages).filter((name) => !packages[name]?.());
  if (missing.length === 0) return;
  if (!isOnPath('apt-get')) throw new SetupError(`Install your system's packages for: ${missing.join(', ')}.`);
  announce(`Installing system packages with apt-get: ${missing.join(', ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  runStep('apt-get', ['update', '-qq'], { env });
  runStep('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing], { env });
}
