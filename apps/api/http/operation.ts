import { applyDecorators, HttpCode } from '@nestjs/common';
import { ApiBearerAuth, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';
import { Requires, type Access } from '../auth/access.ts';

export interface OperationSpec {
  summary: string;
  needs: Access;
  status?: number;
  returns?: z.ZodType;
  /** An example of what it answers with `?format=csv`. */
  csv?: string;
  /** It answers 201 for what is new. */
  mayCreate?: boolean;
  /** Its own reasons to fail, by status. Those that it shares with other routes are in failures.ts. */
  fails?: Record<number, string>;
}

/** Says what a route does, who may call it, and what it answers. A route without it is refused. */
export function Operation(spec: OperationSpec): MethodDecorator {
  const { summary, needs, status = 200, returns, csv, mayCreate, fails = {} } = spec;
  return applyDecorators(
    Requires(needs),
    HttpCode(status),
    ApiOperation({ summary, 'x-needs': needs, 'x-csv': csv } as { summary: string }),
    ApiResponse({ status, description: summary, standardSchema: returns }),
    ...(mayCreate ? [ApiResponse({ status: 201, description: 'It was created', standardSchema: returns })] : []),
    ...Object.entries(fails).map(([failure, description]) => ApiResponse({ status: Number(failure), description })),
    ...(needs === 'nothing' ? [] : [ApiBearerAuth()]),
  );
}
