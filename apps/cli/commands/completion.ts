import { Argument, type Command } from 'commander';
import { candidatesFor } from '../completion/candidates.ts';
import { SCRIPTS } from '../completion/scripts.ts';

const PATIENCE_MS = 3000;

export function addCompletionCommands(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands, flags and names in a shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: string) => console.log(SCRIPTS[shell]));
  program.command('__complete [words...]', { hidden: true }).action(async (words: string[]) => {
    // A server that does not answer must not hold up the shell.
    setTimeout(() => process.exit(), PATIENCE_MS).unref();
    for (const candidate of await candidatesFor(program, words)) console.log(candidate);
  });
}
