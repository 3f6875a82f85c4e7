import { Controller, Get } from '@nestjs/common';
import { diagnosis, type Diagnosis } from '#libs/contract/diagnosis';
import { Operation } from '../http/operation.ts';
import { DiagnosisService } from './diagnosis.service.ts';

@Controller('v1/diagnosis')
export class DiagnosisController {
  constructor(private readonly diagnosis: DiagnosisService) {}

  @Get()
  @Operation({
    summary: 'Find what is wrong with the installation',
    needs: 'platform',
    returns: diagnosis,
    fails: { 503: 'The super cluster does not answer.' },
  })
  getDiagnosis(): Promise<Diagnosis> {
    return this.diagnosis.diagnose();
  }
}
