import { applyDecorators, HttpCode } from '@nestjs/common';
import { ApiBearerAuth, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';
import { problem } from '#libs/contract/common';
import { Requires, type Access } from '../auth/access.ts';

export interface OperationSpec {
  summary: string;
  needs: Access;
  status?: number;
  returns?: z.ZodType;
  /** It answers 201 for what is new. */
  mayCreate?: boolean;
}

/** Says what a route does, who may call it, and what it answers. A route without it is refused. */
export function Operation({ summary, needs, status = 200, returns, mayCreate }: OperationSpec): MethodDecorator {
  return applyDecorators(
    Requires(needs),
    HttpCode(status),
    ApiOperation({ summary, 'x-needs': needs } as { summary: string }),
    ApiResponse({ status, description: summary, standardSchema: returns }),
    ApiResponse({ status: 'default', description: 'Problem details', standardSchema: problem }),
    ...(mayCreate ? [ApiResponse({ status: 201, description: 'It was created', standardSchema: returns })] : []),
    ...(needs === 'nothing' ? [] : [ApiBearerAuth()]),
  );
}
