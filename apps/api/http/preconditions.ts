import { applyDecorators, createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { ApiHeader, ApiResponse } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { digest } from '#libs/domain/names';
import { Problem } from './problem.ts';

/** Of what users set. What vcm itself changes, such as a phase, is left out, and so fails nobody's update. */
export const etagOf = (settings: unknown): string => `"${digest(JSON.stringify(settings))}"`;

/** Throws unless the request's If-Match and If-None-Match allow a write. `etag` is undefined for what does not exist. */
export type Precondition = (etag: string | undefined) => void;

const matches = (header: string, etag: string | undefined): boolean =>
  etag !== undefined && header.split(',').some((each) => ['*', etag].includes(each.trim()));

function preconditionOf(_none: unknown, context: ExecutionContext): Precondition {
  const { 'if-match': wanted, 'if-none-match': unwanted } = context.switchToHttp().getRequest<FastifyRequest>().headers;
  return (etag) => {
    if (wanted && !matches(wanted, etag))
      throw new Problem(412, 'It has changed since you read it. Read it again, and repeat your change.');
    if (unwanted && matches(unwanted, etag))
      throw new Problem(412, 'It exists already, which If-None-Match rules out.');
  };
}

const describeHeaders: ParameterDecorator = (controller, method = '') => {
  applyDecorators(
    ApiHeader({ name: 'If-Match', required: false, description: 'Only if it still has this ETag' }),
    ApiHeader({ name: 'If-None-Match', required: false, description: 'With *, only if it does not exist' }),
    ApiResponse({ status: 412, description: 'If-Match or If-None-Match rules it out.' }),
  )(controller, method, Object.getOwnPropertyDescriptor(controller, method) ?? {});
};

export const Preconditions = createParamDecorator(preconditionOf, [describeHeaders]);
