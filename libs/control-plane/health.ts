const HEALTH_PATH = /^\/(readyz|healthz|livez)(\?|$)/;

// After each start these sleep for a second, and then create objects that a cluster which was once ready has already.
const BOOTSTRAP_HOOKS = ['rbac/bootstrap-roles', 'scheduling/bootstrap-system-priority-classes'];

/** For a cluster that has been ready before: makes a health check pass over those hooks. Other paths stay as they are. */
export function withoutBootstrapChecks(path: string): string {
  if (!HEALTH_PATH.test(path)) return path;
  return (
    path + (path.includes('?') ? '&' : '?') + BOOTSTRAP_HOOKS.map((hook) => `exclude=poststarthook/${hook}`).join('&')
  );
}
