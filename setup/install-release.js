// usage: node setup/install-release.js RELEASE
// Installs the programs of a Kubernetes release, for the process driver.
import { installPrograms } from './install-programs.js';
import { kubernetesServer } from './programs.js';

await installPrograms([kubernetesServer(process.argv[2] ?? '')]).catch((/** @type {Error} */ error) => {
  console.error(error.message);
  process.exit(1);
});
