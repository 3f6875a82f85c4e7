import { UserError } from '#libs/runtime/errors';
import type { ServerOptions } from './flags.ts';

const SHORTEST_MASTER_KEY = 32;

export function checkedMasterKey(key: string): string {
  if (key.length >= SHORTEST_MASTER_KEY) return key;
  throw new UserError(
    `The encryption key needs ${SHORTEST_MASTER_KEY} characters or more. "openssl rand -hex 32" makes one.`,
  );
}

export function checkOptions(options: ServerOptions): void {
  if (/[^!-~]/.test(process.env.VCM_ADMIN_TOKEN ?? '')) {
    throw new UserError('VCM_ADMIN_TOKEN must be printable ASCII without spaces, as it is sent in a header.');
  }
  if (!options.oidcIssuer !== !options.oidcClientId)
    throw new UserError('Give --oidc-issuer and --oidc-client-id together.');
}
