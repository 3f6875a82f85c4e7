import { Controller, Get } from '@nestjs/common';
import { me, signIn, type Me, type SignIn } from '#libs/contract/session';
import { Database } from '#libs/db/database';
import { Operation } from '../http/operation.ts';
import { Settings } from '../settings.ts';
import { Caller, type Principal } from './access.ts';

@Controller('v1')
export class SessionController {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  @Get('sign-in')
  @Operation({ summary: 'Tell where people sign in', needs: 'nothing', returns: signIn })
  getSignIn(): SignIn {
    const { oidc } = this.settings;
    return { oidc: oidc ? { issuer: oidc.issuer, clientId: oidc.clientId } : null };
  }

  @Get('me')
  @Operation({ summary: 'Tell who you are, and your roles', needs: 'sign-in', returns: me })
  async getMe(@Caller() { name, platform, roles }: Principal): Promise<Me> {
    const rows = await this.database.prisma.tenant.findMany({
      where: { id: { in: [...roles.keys()] } },
      select: { id: true, name: true },
      orderBy: { name: 'asc' },
    });
    const tenants = rows.flatMap((row) => {
      const standing = platform ?? roles.get(row.id);
      return standing ? { name: row.name, role: standing.role } : [];
    });
    return { name, platform: Boolean(platform), tenants };
  }
}
