import { run } from '#libs/runtime/run';
import { until } from '#libs/runtime/until';
import type { AddressBlock } from '../address-block.ts';

const BATCH = ['ip', '-batch', '-'];

/** Joins the node's network namespace to this machine's. The link's address and route go when the link does. */
export async function connectToHost(nodePid: string, block: AddressBlock): Promise<void> {
  const { linkName, hostIp, nodeIp, cidr, podCidr } = block;
  const inNode = ['nsenter', '--target', nodePid, '--net'];
  const addLink = ['ip', 'link', 'add', linkName, 'type', 'veth', 'peer', 'name', 'host', 'netns', nodePid];
  // After a `kill -9`, the last node's link lingers for a moment.
  await until(`the link ${linkName}`, () => run(addLink).then(() => true), { timeoutMs: 15_000 });
  // A packet for a pod that is gone would leave by the uplink, be routed back to the node, and go round for ever.
  await run([...inNode, ...BATCH], {
    input: `link set lo up
      address add ${nodeIp}/30 dev host
      link set host up
      route add ${block.serviceCidr} dev host
      route add unreachable ${podCidr}
    `,
  });
  await run(BATCH, {
    input: `address add ${hostIp}/30 dev ${linkName}\nlink set ${linkName} up\nroute add ${cidr} via ${nodeIp}\n`,
  });
  await run([...inNode, 'nft', '--file', '-'], {
    input: `table ip vcm-uplink {
      chain outgoing {
        type nat hook postrouting priority srcnat;
        ip saddr ${podCidr} oifname "uplink" masquerade
      }
    }`,
  });
}
