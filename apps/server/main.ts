import { runCli } from '#apps/cli/run-cli';
import { addServeCommand } from './serve/command.ts';
import { addUpCommand } from './up/command.ts';

await runCli([addUpCommand, addServeCommand]);
