export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2023' } }] },
  globalSetup: '<rootDir>/test/support/temporal-setup.ts',
  // The end-to-end tests mostly wait, so two workers pay even on two cores.
  maxWorkers: 2,
  testTimeout: 240_000,
};
