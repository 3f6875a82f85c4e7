import { STATUS_CODES } from 'node:http';
import type { ProblemDetails } from '#libs/contract/common';
import { RequestRefused } from '#libs/domain/refusal';

/** An error for the caller. Its message names the cause and the remedy. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    message: string,
    private readonly errors?: ProblemDetails['errors'],
  ) {
    super(message);
  }

  static inField(status: number, field: string, detail: string): Problem {
    return new Problem(status, `${field}: ${detail}`, [{ field, detail }]);
  }

  /** Undefined for an error that is not the caller's to mend. */
  static from(error: unknown): Problem | undefined {
    if (error instanceof RequestRefused) return new Problem(error.isMissing ? 404 : 409, error.message);
    return error instanceof Problem ? error : undefined;
  }

  get details(): ProblemDetails {
    const { status, message: detail, errors } = this;
    return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail, errors };
  }
}
