import type { Argument, Command, Option } from 'commander';
import { ApiClient, type ClientOptions } from '../api-client.ts';
import { CLUSTERS, listPath, nameOf, RESOURCE_TYPES, typeNamed, type Item } from '../resource-types.ts';

const FLAG_WITH_VALUE = /^(--[\w-]+)=(.*)$/;

/** What the words before the cursor amount to. */
interface Position {
  command: Command;
  operands: string[];
  values: Record<string, string>;
  /** The option whose value is being typed. */
  option?: Option;
}

const optionOf = ({ options }: Command, flag: string): Option | undefined =>
  options.find(({ long, short }) => flag === long || flag === short);

function positionAfter(program: Command, words: string[]): Position {
  const at: Position = { command: program, operands: [], values: {} };
  for (const word of words.flatMap((each) => FLAG_WITH_VALUE.exec(each)?.slice(1) ?? each)) {
    const subcommand = at.operands.length === 0 && at.command.commands.find((each) => each.name() === word);
    if (at.option) {
      at.values[at.option.attributeName()] = word;
      at.option = undefined;
    } else if (word.startsWith('-')) {
      const option = optionOf(at.command, word);
      if (option?.required) at.option = option;
    } else if (subcommand) at.command = subcommand;
    else at.operands.push(word);
  }
  return at;
}

/** The names on the server that `typed` may begin. With no server there are none. */
async function namesOf(word: string, typed: string, given: ClientOptions): Promise<string[]> {
  try {
    const type = typeNamed(word);
    const depth = type.lists.findIndex(Boolean);
    const scope = typed.split('/').slice(0, -1).slice(0, depth);
    if (scope.length < depth) return await namesOf(depth === 1 ? 'tenant' : 'cluster', typed, given);
    const api = await ApiClient.open({ server: process.env.VCM_SERVER, dataDir: process.env.VCM_DATA_DIR, ...given });
    return (await api.list<Item>(listPath(type, scope))).map((item) => nameOf(type, item, scope));
  } catch {
    return [];
  }
}

async function valuesOf(
  argument: Argument | undefined,
  { operands, values }: Position,
  typed: string,
): Promise<string[]> {
  const name = argument?.name();
  if (name === 'type') {
    const types = RESOURCE_TYPES.map(({ singular }) => `${singular}s`).filter((type) => type.startsWith(typed));
    return [...types, ...(await namesOf(CLUSTERS.singular, typed, values))];
  }
  if (name === 'tenant/name') return namesOf(CLUSTERS.singular, typed, values);
  if (name === 'tenant/cluster/name') return namesOf('capsule', typed, values);
  if (name === 'tenant' || name === 'version') return namesOf(name, typed, values);
  if (name === 'name' && argument?.required === false) return namesOf(operands[0] ?? '', typed, values);
  return argument?.argChoices ?? [];
}

async function allAt(at: Position, typed: string): Promise<string[]> {
  const { command, option, operands, values } = at;
  const help = command.createHelp();
  if (option?.long === '--template' || option?.long === '--version') return namesOf(option.name(), typed, values);
  if (option) return option.argChoices ?? [];
  if (typed.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  if (operands.length === 0 && command.commands.length > 0)
    return help.visibleCommands(command).map((each) => each.name());
  return valuesOf(command.registeredArguments[operands.length], at, typed);
}

/** What the last of `words` may become. Where there is nothing, the shell offers files. */
export async function candidatesFor(program: Command, words: string[]): Promise<string[]> {
  const [before, typed = ''] = [words.slice(0, -1), words.at(-1)];
  if (before.includes('--')) return [];
  const [, flag, value = ''] = FLAG_WITH_VALUE.exec(typed) ?? [];
  if (flag) return (await candidatesFor(program, [...before, flag, value])).map((each) => `${flag}=${each}`);
  const all = await allAt(positionAfter(program, before), typed);
  // They come from a server, and go on a command line.
  return all.filter((candidate) => candidate.startsWith(typed) && /^[\w./-]+$/.test(candidate));
}
