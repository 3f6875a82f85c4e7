import { statfs } from 'node:fs/promises';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { LARGEST_ADD_ON_BYTES } from '#libs/contract/add-ons';
import type { Database } from '#libs/db/database';
import { describeError, errorCode } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { Problem } from './problem.ts';

export const LARGEST_BODY_BYTES = 64 * 1024;

const BY_STATUS: Record<number, string | undefined> = {
  413: `The body is larger than ${LARGEST_BODY_BYTES / 1024} KiB, or for an add-on ${LARGEST_ADD_ON_BYTES / 2 ** 20} MiB.`,
  415: 'Send the body as JSON, with "Content-Type: application/json".',
};

// Prisma's codes for a row that went, or came to be referred to, between our look and our write.
const RACES = new Set(['P2003', 'P2025']);

// Its code for a transaction that did not get its turn in time.
const NO_TURN = 'P2028';
const FULL_DISK = /No space left on device|ENOSPC|EDQUOT|\b53100\b/i;
const LEAST_FREE_BYTES = 2 ** 20;

async function isFull(dir: string): Promise<boolean> {
  const free = await statfs(dir).then(
    ({ bavail, bsize }) => bavail * bsize,
    () => Infinity,
  );
  return free < LEAST_FREE_BYTES;
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpException) return error.getStatus();
  return Error.isError(error) && 'statusCode' in error ? Number(error.statusCode) : undefined;
}

export function sendProblem(reply: FastifyReply, { status, details }: Problem): void {
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('retry-after', 1);
  reply.status(status).type('application/problem+json').send(details);
}

/** Answers every failure with problem details. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(
    private readonly database: Database,
    private readonly log: Logger,
    private readonly dataDir?: string,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    void this.problemFor(error).then((problem) => sendProblem(host.switchToHttp().getResponse(), problem));
  }

  private async problemFor(error: unknown): Promise<Problem> {
    const known = Problem.from(error);
    if (known) return known;
    const status = statusOf(error);
    if (status && status < 500) return new Problem(status, BY_STATUS[status] ?? describeError(error));
    if (RACES.has(errorCode(error) ?? '')) return new Problem(409, 'Another request changed this first. Try again.');
    // Postgres may have stopped for want of room, and then says nothing of the cause.
    if (FULL_DISK.test(describeError(error)) || (this.dataDir && (await isFull(this.dataDir)))) {
      this.log.error({ cause: describeError(error) }, 'A disk is full');
      return new Problem(507, 'The disk of vcm or of its database is full. Its operator must free some space.');
    }
    if (!(await this.database.answers())) return new Problem(503, 'The database does not answer. Try again shortly.');
    if (errorCode(error) === NO_TURN)
      return new Problem(429, 'Too many of your requests wait for the database. Slow down.');
    this.log.error({ err: error }, 'A request failed');
    return new Problem(500, "The request failed. The server's log has the cause.");
  }
}
