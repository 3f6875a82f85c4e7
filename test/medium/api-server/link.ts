import { connect, createServer } from 'node:net';
import { KubeClient } from '#libs/kube/client';
import { listen } from '#libs/runtime/listen';

/** The network between one client and the API server. It passes bytes on unread, and fails when told to. */
export class Link {
  sockets = new Set();
  isDown = false;

  static async to(server) {
    const link = new Link();
    const { host, apiPort } = server.plane;
    link.listener = createServer((near) => {
      if (link.isDown) return void near.destroy();
      const far = connect(apiPort, host);
      link.pass(near, far);
      link.pass(far, near);
      far.on('data', () => (link.lastSender = far));
    });
    const port = await listen(link.listener, host, 0);
    link.client = new KubeClient({ ...(await server.client.connection()), server: `https://${host}:${port}` });
    return link;
  }

  pass(from, to) {
    this.sockets.add(from);
    from.setNoDelay(true).pipe(to);
    from.on('error', () => from.destroy());
    from.on('close', () => {
      this.sockets.delete(from);
      to.destroy();
    });
  }

  cut() {
    this.isDown = true;
    for (const socket of this.sockets) socket.destroy();
  }

  mend() {
    this.isDown = false;
  }

  /** The connection on which the server last sent something stays open, and delivers nothing more. */
  silence() {
    this.lastSender.unpipe().resume();
  }

  async [Symbol.asyncDispose]() {
    await this.client.close();
    this.cut();
    await this.listener[Symbol.asyncDispose]();
  }
}
