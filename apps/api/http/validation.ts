import { StandardSchemaValidationPipe } from '@nestjs/common';
import type { z } from 'zod';
import { Problem } from './problem.ts';

const MOST_ERRORS = 10;
const LONGEST_FIELD = 200;

function errorsIn(issue: z.core.$ZodIssue): { field: string; detail: string }[] {
  const fieldAt = (...path: PropertyKey[]): string => path.join('.').slice(0, LONGEST_FIELD) || 'body';
  if (issue.code !== 'unrecognized_keys') return [{ field: fieldAt(...issue.path), detail: issue.message }];
  const detail = 'There is no such field. Remove it, or check its spelling at /docs';
  return issue.keys.slice(0, MOST_ERRORS).map((key) => ({ field: fieldAt(...issue.path, key), detail }));
}

export const validationPipe = new StandardSchemaValidationPipe({
  exceptionFactory(issues) {
    const errors = (issues as z.core.$ZodIssue[]).slice(0, MOST_ERRORS).flatMap(errorsIn);
    return new Problem(400, errors.map(({ field, detail }) => `${field}: ${detail}.`).join(' '), errors);
  },
});
