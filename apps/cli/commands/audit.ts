import { Option, type Command } from 'commander';
import type { AuditEvent } from '#libs/contract/audit';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { tenantPath } from '../cluster-name.ts';
import { formatOption, printColumns, printValue } from '../output.ts';
import { checked } from '../parsers.ts';

type Filter = 'cluster' | 'actor' | 'action' | 'source' | 'since' | 'until';
type Options = ClientOptions & Partial<Record<Filter, string>> & { limit: string; output: string };

async function audit(tenant: string | undefined, options: Options): Promise<void> {
  const { cluster, actor, action, source, since, until, limit, output } = options;
  const api = await ApiClient.open(options);
  const path = `${tenant === undefined ? '' : tenantPath(tenant)}/audit`;
  const items = await api.list<AuditEvent>(path, { cluster, actor, action, source, since, until }, Number(limit));
  if (output !== 'table') await printValue({ items }, output);
  else if (items.length > 0) printColumns(['at', 'actor', 'tenant', 'cluster', 'action', 'status', 'path'], items);
  else console.error('Nothing in the audit log matches.');
}

export function addAuditCommand(program: Command): void {
  const count = checked((text) => /^[1-9]\d*$/.test(text), 'Give a whole number, from 1.');
  clientCommand(program, 'audit [tenant]', 'show who did what, newest first')
    .option('--cluster <name>', 'only in this cluster')
    .option('--actor <name>', 'only by this user or key')
    .option('--action <method>', 'such as DELETE')
    .addOption(new Option('--source <part>', 'what recorded it').choices(['manager', 'gateway', 'gitops', 'expiry']))
    .option('--since <time>', 'such as 2027-01-01T00:00:00Z')
    .option('--until <time>', 'by default now')
    .option('--limit <count>', 'the most that are shown', count, '100')
    .addOption(formatOption())
    .action(audit);
}
