import { existsSync } from 'node:fs';
import { announce, isOnPath, runStep, SetupError } from './commands.js';

/** Where distributions put the CNI plugins. */
const CNI_DIRS = ['/usr/lib/cni', '/usr/libexec/cni', '/opt/cni/bin'];

/** @type {() => string | undefined} */
export const findCniDir = () => CNI_DIRS.find((dir) => existsSync(`${dir}/ptp`));

/** @typedef {Record<string, () => boolean>} Packages Debian's name for each, and a test for having it. */

/** @type {Packages} */
export const NODE_PACKAGES = {
  busybox: () => isOnPath('busybox'),
  containerd: () => isOnPath('containerd'),
  'containernetworking-plugins': () => findCniDir() !== undefined,
  iproute2: () => isOnPath('ip'),
  nftables: () => isOnPath('nft'),
  slirp4netns: () => isOnPath('slirp4netns'),
};

/** @type {Packages} */
export const TEST_PACKAGES = {
  chromium: () => isOnPath('chromium'),
  curl: () => isOnPath('curl'),
  'python3-kubernetes': () => existsSync('/usr/lib/python3/dist-packages/kubernetes'),
};

/** @type {(packages: Packages) => void} */
export const installSystemPackages = (packages) => {
  const missing = Object.keys(packages).filter((name) => !packages[name]?.());
  if (missing.length === 0) return;
  if (!isOnPath('apt-get')) throw new SetupError(`Install your system's packages for: ${missing.join(', ')}.`);
  announce(`Installing system packages with apt-get: ${missing.join(', ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  runStep('apt-get', ['update', '-qq'], { env });
  runStep('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing], { env });
};
