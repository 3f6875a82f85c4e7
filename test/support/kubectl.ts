import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { KubeClient } from '#libs/kube/client';
import { attempt, output } from './command.ts';
import { eventually } from './eventually.ts';

// It ends too soon to need its garbage collected, which takes a fifth of its time.
export const KUBECTL_ENV = { GOGC: '800' };

const words = (args) => (typeof args === 'string' ? args.split(' ') : args);
const asList = (objects) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects.flat() });

/** The real kubectl with one kubeconfig. Arguments are a list, or one string that is split at spaces. */
export class Kubectl {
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

  async get(args) {
    return JSON.parse(await this.run(['get', '--output=json', ...words(args)]));
  }

  async list(args) {
    return (await this.get(args)).items;
  }

  async names(args) {
    return (await this.list(args)).map(({ metadata }) => metadata.name);
  }

  apply(...objects) {
    return this.run('apply -f -', asList(objects));
  }

  refusalToApply(...objects) {
    return this.refusal('apply -f -', asList(objects));
  }

  patch(what, patch, ...flags) {
    return this.run(['patch', ...words(what), '--type=merge', '-p', JSON.stringify(patch), ...flags]);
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
    const { clusters, users } = JSON.parse(await this.run('config view --raw --minify --flatten -o json'));
    const [{ cluster }, { user }] = [clusters[0], users[0]];
    const pem = (data) => data && atob(data);
    const tls = {
      ca: pem(cluster['certificate-authority-data']),
      cert: pem(user['client-certificate-data']),
      key: pem(user['client-key-data']),
    };
    return { server: cluster.server, tls, authorization: user.token && `Bearer ${user.token}` };
  }

  helm(...args) {
    return output(['helm', '--kubeconfig', this.kubeconfig, ...args]);
  }

  /** For work that is too much or too quick for kubectl. */
  async client() {
    return new KubeClient(await this.connection());
  }
}
