import type { Command } from 'commander';
import type { BudgetItem, Usage } from '#libs/contract/budgets';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { tenantPath } from '../cluster-name.ts';
import { formatOption, printTable, printValue } from '../output.ts';

const IN_BYTES: BudgetItem[] = ['memory', 'storage', 'configSize'];
const UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi'];

function amount(item: BudgetItem, value: number): string {
  const power = IN_BYTES.includes(item) && value >= 1 ? Math.floor(Math.log2(value) / 10) : 0;
  return `${Number((value / 1024 ** power).toFixed(3))}${UNITS[power]}`;
}

async function usage(tenant: string, options: ClientOptions & { output: string }): Promise<void> {
  const report = await (await ApiClient.open(options)).call<Usage>('GET', `${tenantPath(tenant)}/usage`);
  if (options.output !== 'table') return printValue(report, options.output);
  const { budget, used } = report;
  const items = Object.keys(budget) as BudgetItem[];
  printTable([
    ['RESOURCE', 'USED', 'BUDGET'],
    ...items.map((item) => [item, amount(item, used[item]), amount(item, budget[item])]),
  ]);
}

export function addUsageCommand(program: Command): void {
  clientCommand(program, 'usage <tenant>', 'show what a tenant uses of its budget')
    .addOption(formatOption())
    .action(usage);
}
