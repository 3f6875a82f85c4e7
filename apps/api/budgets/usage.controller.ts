import { Controller, Get } from '@nestjs/common';
import { usage, type Usage } from '#libs/contract/budgets';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { UsageService } from './usage.service.ts';

@Controller('v1/tenants/:tenant/usage')
export class UsageController {
  constructor(private readonly usage: UsageService) {}

  @Get()
  @Operation({ summary: "Read a tenant's use against its budget", needs: 'view', returns: usage })
  getUsage(@Granted() { tenant }: Grant): Promise<Usage> {
    return this.usage.of(tenant);
  }
}
