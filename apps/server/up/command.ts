import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import type { Command } from 'commander';
import { DEFAULT_DATA_DIR } from '#apps/cli/local-instance';
import { checked } from '#apps/cli/parsers';
import { CACHE_DIR } from '#setup/programs';
import { serverSettings, setting, type ServerOptions } from '../settings/flags.ts';

export interface UpOptions extends ServerOptions {
  dataDir: string;
  driver: 'process' | 'kubernetes';
}

export function addUpCommand(program: Command): void {
  const command = program.command('up').description('run the manager, the gateway and the syncer, until Ctrl-C');
  const own = [
    setting('--data-dir <dir>', 'where everything is stored')
      .argParser(checked(Boolean, 'Name a directory.'))
      .default(DEFAULT_DATA_DIR),
    setting('--driver <driver>', 'run control planes as processes, or as pods')
      .choices(['process', 'kubernetes'])
      .default('process'),
  ];
  for (const option of [...own, ...serverSettings('127.0.0.1')]) command.addOption(option);
  // The server's code takes a second to load, which no other command should pay.
  command.action(async (options: UpOptions) => {
    enableCompileCache(join(CACHE_DIR, 'compiled'));
    await (await import('./run.ts')).up(options);
  });
}
