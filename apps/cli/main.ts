import { Command } from 'commander';
import { UserError } from '#libs/runtime/errors';
import { addChangeCommands } from './commands/change.ts';
import { addCreateCommand } from './commands/create.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addGetCommands } from './commands/get.ts';
import { addImageCommands } from './commands/images.ts';
import { addKubeconfigCommand } from './commands/kubeconfig.ts';
import { addLogsCommand } from './commands/logs.ts';
import { addMeteringCommand } from './commands/metering.ts';
import { addOperationCommands } from './commands/operations.ts';
import { addCapsuleCommands } from './commands/run.ts';
import { addServeCommand } from './commands/serve.ts';
import { addSleepCommands } from './commands/sleep.ts';
import { addUpCommand } from './commands/up.ts';

const program = new Command('vcm')
  .description('A real Kubernetes cluster for every team, on one shared cluster')
  .showHelpAfterError('Add --help for the usage.');

for (const add of [
  addUpCommand,
  addServeCommand,
  addCreateCommand,
  addGetCommands,
  addChangeCommands,
  addKubeconfigCommand,
  addSleepCommands,
  addOperationCommands,
  addMeteringCommand,
  addCapsuleCommands,
  addLogsCommand,
  addImageCommands,
  addDoctorCommand,
])
  add(program);

// A variable that is empty is not set.
for (const [name, value] of Object.entries(process.env))
  if (name.startsWith('VCM_') && !value) delete process.env[name];

// As in `vcm list | head`.
process.stdout.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof UserError ? `vcm: ${error.message}` : error);
  process.exit(1);
}
