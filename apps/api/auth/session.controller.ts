import { Controller, Get } from '@nestjs/common';
import { me, signIn, type Me, type SignIn } from '#libs/contract/session';
import { Operation } from '../http/operation.ts';
import { Settings } from '../settings.ts';
import { TenantsService } from '../tenants/tenants.service.ts';
import { Caller, type Principal } from './access.ts';

@Controller('v1')
export class SessionController {
  constructor(
    private readonly tenants: TenantsService,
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
  async getMe(@Caller() caller: Principal): Promise<Me> {
    return { name: caller.name, platform: Boolean(caller.platform), tenants: await this.tenants.rolesOf(caller) };
  }
}
