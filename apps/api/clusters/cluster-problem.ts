import { KubeError } from '#libs/kube/kube-error';
import { describeError } from '#libs/runtime/errors';
import { Problem } from '../http/problem.ts';

const CALLERS_FAULT = [400, 403, 404, 409, 413, 422];

/** What to tell the caller of a failure in work on a virtual cluster. */
export function clusterProblem(error: unknown): Problem {
  const known = Problem.from(error);
  if (known) return known;
  if (error instanceof KubeError && CALLERS_FAULT.includes(error.status))
    return new Problem(error.status, error.message);
  return new Problem(503, `The cluster does not answer: ${describeError(error)}. Try again shortly.`);
}
