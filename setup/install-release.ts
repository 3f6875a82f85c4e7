// usage: node setup/install-release.ts RELEASE
// Installs the programs of a Kubernetes release, for the process driver.
import { installPrograms } from './install-programs.ts';
import { kubernetesServer } from './programs.ts';

await installPrograms([kubernetesServer(process.argv[2] ?? '')]).catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
