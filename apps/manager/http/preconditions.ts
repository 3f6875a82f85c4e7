import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { digest } from '#libs/translate/names';
import { Problem } from './problem.ts';

/** Of what users set. What vcm itself changes, such as a phase, is left out, and so fails nobody's update. */
export const etagOf = (settings: unknown): string => `"${digest(JSON.stringify(settings))}"`;

/** Throws unless the request's If-Match and If-None-Match allow a write. `etag` is undefined for what does not exist. */
export type Precondition = (etag: string | undefined) => void;

const matches = (header: string, etag: string | undefined): boolean =>
  etag !== undefined && header.split(',').some((each) => ['*', etag].includes(each.trim()));

export const Preconditions = createParamDecorator((_none, context: ExecutionContext): Precondition => {
  const { 'if-match': wanted, 'if-none-match': unwanted } = context.switchToHttp().getRequest<FastifyRequest>().headers;
  return (etag) => {
    if (wanted && !matches(wanted, etag))
      throw new Problem(412, 'It has changed since you read it. Read it again, and repeat your change.');
    if (unwanted && matches(unwanted, etag))
      throw new Problem(412, 'It exists already, which If-None-Match rules out.');
  };
});
