import { Option, type Command } from 'commander';
import { UserError } from '#libs/runtime/errors';
import { dataDirOption } from '../api-client.ts';
import { DEFAULT_HELPER_IMAGE, findDataDir, layoutOf, readValue, type SuperAccess } from '../local-instance.ts';

interface DoctorOptions {
  superKubeconfig?: string;
  image?: string;
  dataDir?: string;
}

async function superAccessFor({ superKubeconfig, dataDir }: DoctorOptions): Promise<SuperAccess> {
  if (superKubeconfig) return { kubeconfig: superKubeconfig, helperImage: DEFAULT_HELPER_IMAGE };
  const saved = await readValue(layoutOf(await findDataDir(dataDir)).superAccess);
  if (!saved) throw new UserError('No vcm has been started here. Name a cluster with --super-kubeconfig.');
  return JSON.parse(saved) as SuperAccess;
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('find out, with short-lived pods, whether the super cluster keeps tenants apart')
    .addOption(new Option('--super-kubeconfig <file>', "by default the local vcm's").env('VCM_SUPER_KUBECONFIG'))
    .option('--image <image>', 'an image with busybox; by default the helper image')
    .addOption(dataDirOption())
    .action(async (options: DoctorOptions) => {
      const { kubeconfig, helperImage } = await superAccessFor(options);
      const { examine } = await import('../doctor/examine.ts');
      if (!(await examine(kubeconfig, options.image ?? helperImage))) process.exitCode = 1;
    });
}
