// Temporal's SDK would look at every promise in the thread, only to show a workflow's stack in the Web UI.
require('node:v8').promiseHooks = { createHook: () => () => {} };
