import { setTimeout as sleep } from 'node:timers/promises';
import { Reflector } from '#libs/kube/reflector';
import { NAMESPACES, PODS, SERVICE_ACCOUNTS } from '#libs/kube/resources';
import { until } from '#libs/runtime/until';
import { conditionOf } from '#libs/translate/pod/lifecycle';
import { ON_SIMULATED } from '../support/simulated-nodes.ts';

const CREATES_AT_ONCE = 16;
const SPEC = { ...ON_SIMULATED, containers: [{ name: 'app', image: 'app:1' }] };

/** Times pods on simulated nodes, from the create call until their own cluster shows them Ready. */
export class PodTimer {
  readonly onReady = new Map();
  created = 0;

  static async open(kubectl) {
    const timer = new PodTimer(await kubectl.client(), `bench-${Date.now()}`);
    const { client, namespace } = timer;
    await client.create(NAMESPACES, { metadata: { name: namespace } });
    await until('its account', () => client.get(SERVICE_ACCOUNTS, { namespace, name: 'default' }));
    timer.pods = new Reflector(client, PODS, { namespace, passing: true });
    timer.pods.onChange(
      (pod) => conditionOf(pod, 'Ready')?.status === 'True' && timer.onReady.get(pod.metadata.name)?.(),
    );
    await timer.pods.synced;
    await timer.serial(1);
    return timer;
  }

  constructor(client, namespace) {
    Object.assign(this, { client, namespace });
  }

  /** Resolves, once the pod is created, to a promise of its time. */
  async create() {
    const name = `pod-${this.created++}`;
    const start = performance.now();
    const time = new Promise((resolve) => this.onReady.set(name, () => resolve(performance.now() - start)));
    await this.client.create(PODS, { metadata: { name, namespace: this.namespace }, spec: SPEC });
    return { time };
  }

  async serial(count, goesOn = () => true) {
    const times = [];
    while (times.length < count && goesOn()) {
      times.push(await (await this.create()).time);
      await sleep(100);
    }
    return times;
  }

  /** Resolves to pods a second. */
  async burst(count) {
    const [start, last] = [performance.now(), this.created + count];
    const createAll = async () => {
      const created = [];
      while (this.created < last) created.push(await this.create());
      for (const { time } of created) await time;
    };
    await Promise.all(Array.from({ length: CREATES_AT_ONCE }, createAll));
    return (count * 1000) / (performance.now() - start);
  }

  /** Creates pods at a steady rate, whether or not the earlier ones are Ready. */
  steady(perSecond, seconds) {
    const timeOne = async (_none, index) => {
      await sleep((index * 1000) / perSecond);
      return (await this.create()).time;
    };
    return Promise.all(Array.from({ length: perSecond * seconds }, timeOne));
  }

  async [Symbol.asyncDispose]() {
    this.pods.stop();
    await this.client.close();
  }
}
