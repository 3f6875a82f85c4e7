import { Option, type Command } from 'commander';
import { UserError } from '#libs/runtime/errors';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { examineServer } from '../doctor/server.ts';
import { DEFAULT_HELPER_IMAGE, findDataDir, layoutOf, readValue, type SuperAccess } from '../local-instance.ts';

interface DoctorOptions extends ClientOptions {
  superKubeconfig?: string;
  image?: string;
}

async function superAccessFor({ superKubeconfig, dataDir, server }: DoctorOptions): Promise<SuperAccess | undefined> {
  if (superKubeconfig) return { kubeconfig: superKubeconfig, helperImage: DEFAULT_HELPER_IMAGE };
  if (server) return undefined;
  const saved = await readValue(layoutOf(await findDataDir(dataDir)).superAccess);
  if (!saved)
    throw new UserError('No vcm has been started here. Name one with --server, or a cluster with --super-kubeconfig.');
  return JSON.parse(saved) as SuperAccess;
}

async function doctor(options: DoctorOptions): Promise<void> {
  const access = await superAccessFor(options);
  const verdicts = [];
  if (options.server || !options.superKubeconfig) verdicts.push(await examineServer(() => ApiClient.open(options)));
  if (access)
    verdicts.push(
      await (await import('../doctor/examine.ts')).examine(access.kubeconfig, options.image ?? access.helperImage),
    );
  else console.log('Add --super-kubeconfig to find out whether the super cluster keeps tenants apart.');
  if (verdicts.includes(false)) process.exitCode = 1;
}

export function addDoctorCommand(program: Command): void {
  clientCommand(program, 'doctor', 'check the installation and, with short-lived pods, that tenants are kept apart')
    .addOption(new Option('--super-kubeconfig <file>', "by default the local vcm's").env('VCM_SUPER_KUBECONFIG'))
    .option('--image <image>', 'an image with busybox; by default the helper image')
    .action(doctor);
}
