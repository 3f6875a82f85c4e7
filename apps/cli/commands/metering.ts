import { Option, type Command } from 'commander';
import type { Metering } from '#libs/contract/metering';
import { ApiClient, clientCommand, queryOf, type ClientOptions } from '../api-client.ts';
import { tenantPath } from '../cluster-name.ts';
import { formatOption, printColumns, printValue } from '../output.ts';

type Options = ClientOptions & { from?: string; to?: string; by: string; cluster?: string; output: string };

async function metering(tenant: string | undefined, options: Options): Promise<void> {
  const { from, to, by, cluster, output } = options;
  const query = queryOf({ from, to, by, cluster, format: output === 'csv' ? 'csv' : 'json' });
  const reply = await (
    await ApiClient.open(options)
  ).send('GET', `${tenant ? tenantPath(tenant) : ''}/metering?${query}`);
  if (output === 'csv') return void process.stdout.write(await reply.text());
  const report = (await reply.json()) as Metering;
  if (output !== 'table') await printValue(report, output);
  else if (report.items[0]) printColumns(Object.keys(report.items[0]), report.items);
  else console.error('Nothing was used in that period.');
}

export function addMeteringCommand(program: Command): void {
  clientCommand(program, 'metering [tenant]', 'show what was used in a period, and its cost')
    .option('--from <time>', 'such as 2027-01-01; by default the start of this month')
    .option('--to <time>', 'by default now')
    .addOption(
      new Option('--by <level>', 'what each line is for')
        .choices(['tenant', 'cluster', 'namespace'])
        .default('cluster'),
    )
    .option('--cluster <name>', 'only this one')
    .addOption(formatOption('csv'))
    .action(metering);
}
