import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { PassportModule } from '@nestjs/passport';
import { AddOnsController } from './add-ons/add-ons.controller.ts';
import { AddOnsService } from './add-ons/add-ons.service.ts';
import { AuditController } from './audit/audit.controller.ts';
import { AuditService } from './audit/audit.service.ts';
import { AccessGuard } from './auth/access.guard.ts';
import { BearerStrategy } from './auth/bearer.strategy.ts';
import { OidcStrategy } from './auth/oidc.strategy.ts';
import { SessionController } from './auth/session.controller.ts';
import { UsageController } from './budgets/usage.controller.ts';
import { UsageService } from './budgets/usage.service.ts';
import { CapsulesController } from './capsules/capsules.controller.ts';
import { CapsulesService } from './capsules/capsules.service.ts';
import { ChangesService } from './clusters/changes.service.ts';
import { ClustersController } from './clusters/clusters.controller.ts';
import { ClustersService } from './clusters/clusters.service.ts';
import { CreationService } from './clusters/creation.service.ts';
import { IsolationService } from './clusters/isolation.service.ts';
import { LogsController } from './clusters/logs.controller.ts';
import { NamespacesController } from './clusters/namespaces.controller.ts';
import { PutService } from './clusters/put.service.ts';
import { ClusterEvents } from './events/cluster-events.ts';
import { EventsController } from './events/events.controller.ts';
import { KeysController } from './keys/keys.controller.ts';
import { KeysService } from './keys/keys.service.ts';
import { PlatformKeysController } from './keys/platform-keys.controller.ts';
import { KubeconfigsController } from './kubeconfigs/kubeconfigs.controller.ts';
import { KubeconfigsService } from './kubeconfigs/kubeconfigs.service.ts';
import { AdministratorsController } from './members/administrators.controller.ts';
import { MembersController } from './members/members.controller.ts';
import { MembersService } from './members/members.service.ts';
import { MeteringController } from './metering/metering.controller.ts';
import { MeteringService } from './metering/metering.service.ts';
import { OperationsController } from './operations/operations.controller.ts';
import { OperationsService } from './operations/operations.service.ts';
import { SleepController } from './sleep/sleep.controller.ts';
import { SleepService } from './sleep/sleep.service.ts';
import { SnapshotsController } from './snapshots/snapshots.controller.ts';
import { SnapshotsService } from './snapshots/snapshots.service.ts';
import { DiagnosisController } from './system/diagnosis.controller.ts';
import { DiagnosisService } from './system/diagnosis.service.ts';
import { SystemController } from './system/system.controller.ts';
import { TemplatesController } from './templates/templates.controller.ts';
import { TemplatesService } from './templates/templates.service.ts';
import { TenantsController } from './tenants/tenants.controller.ts';
import { TenantsService } from './tenants/tenants.service.ts';
import { VersionsController } from './versions/versions.controller.ts';
import { VersionsService } from './versions/versions.service.ts';
import { WorkloadsController } from './workloads/workloads.controller.ts';

@Module({
  imports: [PassportModule.register({ session: false })],
  controllers: [
    SessionController,
    TenantsController,
    UsageController,
    MembersController,
    KeysController,
    ClustersController,
    SleepController,
    OperationsController,
    SnapshotsController,
    CapsulesController,
    EventsController,
    KubeconfigsController,
    NamespacesController,
    WorkloadsController,
    LogsController,
    VersionsController,
    TemplatesController,
    AddOnsController,
    MeteringController,
    AuditController,
    AdministratorsController,
    PlatformKeysController,
    DiagnosisController,
    SystemController,
  ],
  providers: [
    { provide: APP_GUARD, useClass: AccessGuard },
    BearerStrategy,
    OidcStrategy,
    MembersService,
    TenantsService,
    KeysService,
    ClustersService,
    CreationService,
    ChangesService,
    PutService,
    IsolationService,
    CapsulesService,
    SnapshotsService,
    TemplatesService,
    KubeconfigsService,
    VersionsService,
    AuditService,
    UsageService,
    OperationsService,
    SleepService,
    MeteringService,
    DiagnosisService,
    AddOnsService,
    ClusterEvents,
  ],
})
export class ApiModule {}
