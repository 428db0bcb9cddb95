import { buildSchema } from 'graphql';
import { checkOperations, compareSchemas } from '../../sandbox/linear/schema-check.ts';

const linear = buildSchema(`
  type Query { issue(id: String!, filter: Filter): Issue! other: Int }
  type Issue { id: ID! title: String! order: Order }
  input Filter { team: String! title: String }
  enum Order { createdAt updatedAt }
`);

test('a true subset has no mismatch', () => {
  const subset = buildSchema('type Query { issue(id: String!): Issue! } type Issue { id: ID! }');
  expect(compareSchemas(subset, linear).mismatches).toEqual([]);
});

test('every kind of difference is named', () => {
  const drifted = buildSchema(`
    type Query { issue(key: String, filter: Filter): Issue! }
    type Issue { title: String size: Int order: Order }
    input Filter { title: Int }
    enum Order { size }
    scalar Extra
  `);
  expect(compareSchemas(drifted, linear).mismatches).toEqual(
    expect.arrayContaining([
      'Query.issue(key) is not in Linear',
      'Query.issue(id) is required in Linear, but not in the sandbox',
      'Issue.title is String in the sandbox, but String! in Linear',
      'Issue.size is not in Linear',
      'Filter.title is Int in the sandbox, but String in Linear',
      'Filter.team is required in Linear, but not in the sandbox',
      'Order.size is not in Linear',
      'Extra is not in Linear',
    ]),
  );
});

test('operations that do not fit or do not parse are named', () => {
  const operations = { good: '{ other }', unknown: '{ issue(id: "1") { size } }', broken: '{' };
  expect(checkOperations(operations, linear)).toEqual({
    checked: 3,
    mismatches: [expect.stringMatching(/^unknown: .*"size"/), expect.stringMatching(/^broken: .*Syntax/)],
  });
});
