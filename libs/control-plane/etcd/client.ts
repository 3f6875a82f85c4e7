import { open } from 'node:fs/promises';
import { Client, credentials, type ChannelCredentials, type ClientOptions } from '@grpc/grpc-js';
import { issueCertificate, trustedBy, type Authority } from '#libs/pki/certificates';
import { ETCD_SOCKET, memberHost } from '../programs/etcd.ts';
import { codecOf, type Calls } from './messages.ts';

const OPTIONS: ClientOptions = {
  'grpc.enable_http_proxy': 0,
  'grpc.enable_channelz': 0,
  'grpc.use_local_subchannel_pool': 1,
  'grpc.max_receive_message_length': -1,
  'grpc.initial_reconnect_backoff_ms': 20,
  'grpc.max_reconnect_backoff_ms': 500,
  'grpc-node.flow_control_window': 2 ** 24,
};

/** A connection to one member of an etcd. */
export class EtcdClient implements AsyncDisposable {
  private readonly client: Client;

  private constructor(
    target: string,
    identity: ChannelCredentials,
    options: ClientOptions,
    private readonly held?: AsyncDisposable,
  ) {
    this.client = new Client(target, identity, { ...OPTIONS, ...options });
  }

  static async inDirectory(dir: string): Promise<EtcdClient> {
    // The path of a socket may have 107 bytes, which the directory's own may exceed.
    const directory = await open(dir);
    return new EtcdClient(
      `unix:/proc/self/fd/${directory.fd}/${ETCD_SOCKET}`,
      credentials.createInsecure(),
      {},
      directory,
    );
  }

  static async overTls(address: string, authority: Authority): Promise<EtcdClient> {
    const { cert, key } = await issueCertificate(authority, { commonName: 'vcm:manager' });
    const identity = credentials.createSsl(Buffer.from(trustedBy(authority)), Buffer.from(key), Buffer.from(cert));
    return new EtcdClient(address, identity, { 'grpc.ssl_target_name_override': memberHost('any') });
  }

  call<Name extends keyof Calls>(name: Name, request: Calls[Name][0], timeoutMs = 60_000): Promise<Calls[Name][1]> {
    const { encode, decode } = codecOf(name);
    const options = { deadline: Date.now() + timeoutMs };
    return new Promise((resolve, reject) =>
      this.client.makeUnaryRequest(`/etcdserverpb.${name}`, encode, decode, request, options, (error, reply) =>
        reply ? resolve(reply) : reject(new Error(`etcd: ${error?.details}`)),
      ),
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.client.close();
    await this.held?.[Symbol.asyncDispose]();
  }
}
