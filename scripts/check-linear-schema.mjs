// Holds the sandbox's schema and Pawl's operations to Linear's published schema. Run it after a build.
import { existsSync, readFileSync } from 'node:fs';
import { buildSchema } from 'graphql';

const [schemaFile] = process.argv.slice(2);
if (!schemaFile || !existsSync(schemaFile)) {
  stop("Usage: node scripts/check-linear-schema.mjs SCHEMA_FILE\nSCHEMA_FILE is Linear's schema.graphql.");
}

const { SCHEMA } = await built('sandbox/linear/schema.js');
const { checkOperations, compareSchemas } = await built('sandbox/linear/schema-check.js');
const { OPERATIONS } = await built('activities/linear/operations.js');

const linear = readSchema(schemaFile);
const sandbox = buildSchema(SCHEMA);
const results = {
  "Types, fields and arguments of the sandbox, against Linear's schema": compareSchemas(sandbox, linear),
  "Pawl's operations, against Linear's schema": checkOperations(OPERATIONS, linear),
  "Pawl's operations, against the sandbox's schema": checkOperations(OPERATIONS, sandbox),
};

for (const [what, { checked, mismatches }] of Object.entries(results)) {
  console.log(`${what}: ${checked} checked, ${mismatches.length} mismatches`);
  for (const mismatch of mismatches) console.log(`  ${mismatch}`);
  if (checked === 0 || mismatches.length > 0) process.exitCode = 1;
}

function built(path) {
  const url = new URL(`../dist/${path}`, import.meta.url);
  if (!existsSync(url)) stop(`dist/${path} is missing. Run \`npm run build\` first.`);
  return import(url.href);
}

function readSchema(file) {
  try {
    return buildSchema(readFileSync(file, 'utf8'), { assumeValid: true });
  } catch (error) {
    return stop(`${file} is not a GraphQL schema: ${error.message}`);
  }
}

function stop(message) {
  console.error(message);
  process.exit(2);
}
