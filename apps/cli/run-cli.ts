import { Command } from 'commander';
import { UserError } from '#libs/runtime/errors';
import { addApiCommand } from './commands/api.ts';
import { addAuditCommand } from './commands/audit.ts';
import { addChangeCommands } from './commands/change.ts';
import { addCompletionCommands } from './commands/completion.ts';
import { addConnectCommands } from './commands/connect.ts';
import { addCreateCommand } from './commands/create.ts';
import { addDeleteCommand } from './commands/delete.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addExecCommand } from './commands/exec.ts';
import { addGetCommands } from './commands/get.ts';
import { addImageCommands } from './commands/images.ts';
import { addKubeconfigCommand } from './commands/kubeconfig.ts';
import { addLoginCommands } from './commands/login.ts';
import { addLogsCommand } from './commands/logs.ts';
import { addMeteringCommand } from './commands/metering.ts';
import { addOperationCommands } from './commands/operations.ts';
import { addCapsuleCommands } from './commands/run.ts';
import { addSleepCommands } from './commands/sleep.ts';
import { addUsageCommand } from './commands/usage.ts';
import { EXIT, Failure } from './exit-codes.ts';
import { warn } from './output.ts';
import { PROGRAM } from './program-name.ts';

type AddCommands = (parent: Command) => void;

/** Runs the command that the process was given. The server adds its own, since it builds on this app. */
export async function runCli(serverCommands: AddCommands[]): Promise<void> {
  const program = new Command(PROGRAM)
    .description('A real Kubernetes cluster for every team, on one shared cluster')
    .showHelpAfterError('Add --help for the usage.')
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, `${PROGRAM}:`)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.usage))
    // `create` and `create key` each have a --ttl of their own.
    .enablePositionalOptions();

  const groups: Record<string, AddCommands[]> = {
    'Signing in:': [addLoginCommands],
    'Making and changing:': [addCreateCommand, addGetCommands, addChangeCommands, addDeleteCommand],
    'Using a cluster:': [addConnectCommands, addExecCommand, addKubeconfigCommand, addCapsuleCommands],
    'Looking after a cluster:': [addSleepCommands, addOperationCommands, addLogsCommand],
    'Reports:': [addUsageCommand, addMeteringCommand, addAuditCommand],
    'The server:': [...serverCommands, addImageCommands, addDoctorCommand],
    'Other:': [addApiCommand, addCompletionCommands],
  };

  for (const [heading, adders] of Object.entries(groups)) for (const add of adders) add(program.commandsGroup(heading));
  program.helpCommand('help [command]', 'show the usage of a command');

  // A variable that is empty is not set.
  for (const [name, value] of Object.entries(process.env))
    if (name.startsWith('VCM_') && !value) delete process.env[name];

  // As in `vcm list | head`.
  process.stdout.on('error', () => undefined);

  try {
    await program.parseAsync();
  } catch (error) {
    // What the system refuses, such as a write to a full disk, is no fault of the program.
    if (error instanceof UserError || (Error.isError(error) && 'syscall' in error)) warn(error.message);
    else console.error(error);
    process.exit(error instanceof Failure ? error.exitCode : EXIT.failed);
  }
}
