import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { KubeClient } from '#libs/kube/client';
import { KubeError } from '#libs/kube/kube-error';
import { attempt, output } from './command.ts';
import { eventually } from './eventually.ts';
import { connectionOf, contextOf, KubeApi, parseTarget } from './kube-api.ts';

// It ends too soon to need its garbage collected, which takes a fifth of its time.
export const KUBECTL_ENV = { GOGC: '800' };

const words = (args) => (typeof args === 'string' ? args.split(' ') : args);
const asList = (objects) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects.flat() });

/**
 * kubectl with one kubeconfig. Arguments are a list, or one string that is split at spaces. `get`, `patch`, `apply` of
 * new objects and what builds on them make kubectl's calls from this process. The others start the real program.
 */
export class Kubectl {
  readonly resources = new Map();

  constructor(kubeconfig) {
    this.kubeconfig = kubeconfig;
  }

  command(args) {
    const cache = join(dirname(this.kubeconfig), 'kubectl-cache');
    return ['kubectl', '--kubeconfig', this.kubeconfig, '--cache-dir', cache, ...words(args)];
  }

  run(args, input = '') {
    return output(this.command(args), { input, env: KUBECTL_ENV });
  }

  attempt(args, input = '') {
    return attempt(this.command(args), { input, env: KUBECTL_ENV });
  }

  /** What kubectl says when it fails, which it must. */
  async refusal(args, input = '') {
    const { code, stderr } = await this.attempt(args, input);
    if (code === 0) throw new Error(`kubectl ${words(args).join(' ')} succeeded`);
    return stderr;
  }

  spawn(args) {
    const [command, ...rest] = this.command(args);
    return spawn(command, rest);
  }

  /** Whether the kubeconfig needs neither another file nor a credential plugin. */
  get isSelfContained() {
    return contextOf(this.kubeconfig).isSelfContained;
  }

  async inProcess(command, work) {
    const api = new KubeApi(contextOf(this.kubeconfig), this.resources);
    try {
      return await work(api);
    } catch (error) {
      const reason = error instanceof KubeError ? `Error from server (${error.reason}): ` : '';
      throw new Error(`${command}: ${reason}${error.message}`, { cause: error });
    } finally {
      await api.close();
    }
  }

  async get(args) {
    const target = this.isSelfContained && parseTarget(words(args));
    if (target) return this.inProcess(`get ${words(args).join(' ')}`, (api) => api.get(target));
    return JSON.parse(await this.run(['get', '--output=json', ...words(args)]));
  }

  async list(args) {
    return (await this.get(args)).items;
  }

  async names(args) {
    return (await this.list(args)).map(({ metadata }) => metadata.name);
  }

  async apply(...objects) {
    const all = objects.flat();
    // The three-way merge into an object that exists is kubectl's own work.
    const rest = this.isSelfContained ? await this.inProcess('apply', (api) => api.createMissing(all)) : all;
    if (rest.length > 0) await this.run('apply -f -', asList(rest));
  }

  refusalToApply(...objects) {
    return this.refusal('apply -f -', asList(objects));
  }

  async patch(what, patch, ...flags) {
    const target = this.isSelfContained && parseTarget([...words(what), ...flags]);
    if (target) await this.inProcess(`patch ${words(what).join(' ')}`, (api) => api.patch(target, patch));
    else await this.run(['patch', ...words(what), '--type=merge', '-p', JSON.stringify(patch), ...flags]);
  }

  /** Resolves to the pod once it is Ready. */
  ready(name, namespace = 'default') {
    return eventually(async () => {
      const pod = await this.get(`pod ${name} -n ${namespace}`);
      if (pod.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')) return pod;
      throw new Error(`The pod ${name} is not Ready: ${JSON.stringify(pod.status)}`);
    });
  }

  /** Applies pods, and resolves to them once they are Ready. */
  async start(...pods) {
    await eventually(() => this.apply(...pods), 10);
    const started = [];
    for (const { metadata } of pods) started.push(await this.ready(metadata.name, metadata.namespace));
    return started;
  }

  sh(pod, script, namespace = 'default') {
    return this.run(['exec', '-n', namespace, pod, '-c', 'main', '--', 'sh', '-c', script]);
  }

  /** The messages of an object's events, one a line. */
  async events(name, namespace = 'default') {
    const events = await this.list(`events -n ${namespace} --field-selector involvedObject.name=${name}`);
    return events.map(({ message }) => message).join('\n');
  }

  async connection() {
    if (this.isSelfContained) return contextOf(this.kubeconfig).connection;
    const { clusters, users } = JSON.parse(await this.run('config view --raw --minify --flatten -o json'));
    return connectionOf(clusters[0].cluster, users[0].user);
  }

  helm(...args) {
    return output(['helm', '--kubeconfig', this.kubeconfig, ...args]);
  }

  /** For work that is too much or too quick for kubectl. */
  async client() {
    return new KubeClient(await this.connection());
  }
}
