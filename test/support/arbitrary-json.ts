import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import * as fc from 'fast-check';

const ajv = addFormats(new Ajv2020({ strictTypes: false, formats: { base64: true } }));

/** What is wrong with the value by a JSON Schema, or undefined. */
export function misfit(schema, value) {
  const validate = ajv.compile(schema);
  return validate(value) ? undefined : ajv.errorsText(validate.errors);
}

const AWKWARD_TEXTS = [
  ['', ' ', '\0', 'a\0b', '\ud800', 'a\r\nb', '\ufeffa', '😀', '%', "'; --", '"\\', '../..', '*', 'x'.repeat(5000)],
  ['__proto__', 'constructor', 'toJSON', '$type', '-1', '1e400', '9'.repeat(18), '0s', '8Ei', '0 0 31 2 *'],
  ['0000-01-01', '0000-01-01T00:00:00+23:59', '9999-12-31', '9999-12-31T23:59:59-23:59', '2027-02-30'],
  'apiVersion: v1\nkind: Namespace\nmetadata: { name: a }\n# \0',
  'apiVersion: v1\nkind: Namespace\nmetadata: { name: a }\n# \ud800',
].flat();
const AWKWARD_NUMBERS = [0, -1, 0.5, 1e-320, 2 ** 31, 2 ** 53 - 1, 1e308];
const DEEP = JSON.parse(`${'['.repeat(1000)}${']'.repeat(1000)}`);

const awkwardText = fc.constantFrom(...AWKWARD_TEXTS);
export const anyText = fc.oneof(awkwardText, fc.string({ unit: 'binary' }));
const anyJson = fc.oneof(
  awkwardText,
  fc.constantFrom(...AWKWARD_NUMBERS, null, true, [], {}, DEEP),
  fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }),
);

const weighted = (weight, arbitrary) => ({ weight, arbitrary });

/** Mostly `usual`, and now and then one of those candidates that fit. */
function withCandidates(usual, schema, candidates, weight) {
  const fitting = candidates.filter((each) => !misfit(schema, each));
  return fitting.length > 0 ? fc.oneof(weighted(2, usual), weighted(weight, fc.constantFrom(...fitting))) : usual;
}

function texts(schema, known) {
  // fast-check cannot follow a Unicode class, which here only rules out control characters.
  const pattern = [schema, ...(schema.allOf ?? [])].findLast((each) => each.pattern && !each.pattern.includes('\\p'));
  const any = pattern ? fc.stringMatching(new RegExp(pattern.pattern)) : fc.string({ unit: 'grapheme' });
  const fitting = any.filter((text) => !misfit(schema, text));
  return withCandidates(withCandidates(fitting, schema, AWKWARD_TEXTS, 2), schema, known, 8);
}

function numbers(schema) {
  const { minimum: min, maximum: max } = schema;
  const any = schema.type === 'integer' ? fc.integer({ min, max }) : fc.double({ min, max, noNaN: true });
  const fitting = any.filter((number) => Number.isFinite(number) && !misfit(schema, number));
  return withCandidates(withCandidates(fitting, schema, AWKWARD_NUMBERS, 2), schema, [1, 2, 20, 3600], 6);
}

function objects({ properties, required = [], propertyNames, additionalProperties }, words) {
  if (!properties) {
    const keys = texts({ type: 'string', ...propertyNames }, ['key']);
    return fc.dictionary(keys, fittingValues(additionalProperties, words), { maxKeys: 3, noNullPrototype: true });
  }
  const fields = Object.entries(properties).map(([field, schema]) => {
    const values = fittingValues(schema, words, field);
    // With every field at once, nearly every request would be refused for one of them.
    const absent = weighted(Math.ceil(Object.keys(properties).length / 3), fc.constant(undefined));
    return [field, required.includes(field) ? values : fc.oneof(absent, weighted(1, values))];
  });
  return fc
    .record(Object.fromEntries(fields))
    .map((object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)));
}

/** Values that fit a JSON Schema. `words` has, by a field's name, texts that mean something to the server. */
export function fittingValues(schema, words, field = '') {
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map((choice) => fittingValues(choice, words, field)));
  if (schema.enum) return fc.constantFrom(...schema.enum);
  const byType = {
    null: () => fc.constant(null),
    boolean: () => fc.boolean(),
    integer: () => numbers(schema),
    number: () => numbers(schema),
    string: () => texts(schema, words[field] ?? []),
    array: () => fc.array(fittingValues(schema.items, words, field), { minLength: schema.minItems, maxLength: 2 }),
    object: () => objects(schema, words),
  };
  return schema.type ? byType[schema.type]() : anyJson;
}

const isContainer = (value) => typeof value === 'object' && value !== null;

/** Follows `turns` into the value. At their end it puts `junk`, which if undefined removes the field. */
function replaceWithin(value, [turn, ...turns], junk) {
  if (turn === undefined || !isContainer(value)) return junk;
  const keys = Object.keys(value);
  const key = turn % 8 === 7 || keys.length === 0 ? 'unknown' : keys[turn % keys.length];
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: replaceWithin(value[key], turns, junk),
  });
}

/** The values, each with one part replaced, added or removed. */
export const spoiled = (values) =>
  fc
    .tuple(values, fc.array(fc.nat(63), { maxLength: 4 }), fc.option(anyJson, { nil: undefined }))
    .map(([value, turns, junk]) => replaceWithin(value, turns, junk));
