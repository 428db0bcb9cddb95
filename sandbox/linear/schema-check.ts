import {
  isEnumType,
  isInputObjectType,
  isObjectType,
  isRequiredArgument,
  isRequiredInputField,
  parse,
  validate,
  type GraphQLArgument,
  type GraphQLInputField,
  type GraphQLNamedType,
  type GraphQLSchema,
} from 'graphql';

export interface Findings {
  checked: number;
  mismatches: string[];
}

interface Member {
  type: string;
  required: boolean;
}

/** Every type, field, argument and enum value of `subset` must be in `whole`, with the same type. */
export function compareSchemas(subset: GraphQLSchema, whole: GraphQLSchema): Findings {
  const ours = membersOf(subset);
  const theirs = membersOf(whole);
  const mismatches = [...ours].flatMap(([path, { type }]) => {
    const real = theirs.get(path)?.type;
    if (real === type) return [];
    return [real ? `${path} is ${type} in the sandbox, but ${real} in Linear` : `${path} is not in Linear`];
  });
  for (const [path, { required }] of theirs) {
    const owner = path.replace(/(\.\w+|\(\w+\))$/, '');
    if (required && ours.has(owner) && !ours.has(path)) {
      mismatches.push(`${path} is required in Linear, but not in the sandbox`);
    }
  }
  return { checked: ours.size, mismatches };
}

export function checkOperations(operations: Record<string, string>, schema: GraphQLSchema): Findings {
  const mismatches = Object.entries(operations).flatMap(([name, source]) => {
    try {
      return validate(schema, parse(source)).map(({ message }) => `${name}: ${message}`);
    } catch (error) {
      return [`${name}: ${String(error)}`];
    }
  });
  return { checked: Object.keys(operations).length, mismatches };
}

function membersOf(schema: GraphQLSchema): Map<string, Member> {
  const types = Object.values(schema.getTypeMap()).filter(({ name }) => !name.startsWith('__'));
  return new Map(types.flatMap(typeMembers));
}

function typeMembers(type: GraphQLNamedType): [string, Member][] {
  const plain = (path: string, kind: string): [string, Member] => [path, { type: kind, required: false }];
  const input = (
    path: string,
    of: GraphQLArgument | GraphQLInputField,
    required: boolean,
  ): [string, Member] => [path, { type: String(of.type), required }];
  const self = plain(type.name, type[Symbol.toStringTag]);
  if (isEnumType(type))
    return [self, ...type.getValues().map(({ name }) => plain(`${type.name}.${name}`, 'a value'))];
  if (isInputObjectType(type)) {
    const fields = Object.values(type.getFields());
    return [
      self,
      ...fields.map((field) => input(`${type.name}.${field.name}`, field, isRequiredInputField(field))),
    ];
  }
  if (!isObjectType(type)) return [self];
  return [
    self,
    ...Object.values(type.getFields()).flatMap((field) => [
      plain(`${type.name}.${field.name}`, String(field.type)),
      ...field.args.map((arg) =>
        input(`${type.name}.${field.name}(${arg.name})`, arg, isRequiredArgument(arg)),
      ),
    ]),
  ];
}
