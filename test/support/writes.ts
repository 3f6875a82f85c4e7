/** An API server's own count of the calls that write, by verb and resource, whether or not they changed anything. */
export async function writesTo(kubectl, { hasKubelet = false } = {}) {
  const counts = {};
  const pattern =
    /^apiserver_request_total\{.*,resource="(\w+)".*subresource="(\w*)",verb="(POST|PUT|PATCH|APPLY|DELETE)".* (\S+)$/gm;
  for (const [, resource, subresource, verb, count] of (await kubectl.run('get --raw /metrics')).matchAll(pattern)) {
    // Heartbeats of nodes and API servers, and questions that are asked by POST.
    if (resource === 'leases' || resource.endsWith('reviews')) continue;
    if (hasKubelet && resource === 'nodes' && subresource === 'status') continue;
    const name = `${verb} ${resource}${subresource && `/${subresource}`}`;
    counts[name] = (counts[name] ?? 0) + Number(count);
  }
  return counts;
}

export function writesSince(before, after) {
  return Object.fromEntries(
    Object.entries(after)
      .map(([name, count]) => [name, count - (before[name] ?? 0)])
      .filter(([, count]) => count > 0),
  );
}
