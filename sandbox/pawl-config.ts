import type { SandboxInfo } from './info.ts';

const DEFAULT_AGENT = { provider: 'claude', concurrency: 4, isolation: 'auto' };

/** The content of the pawl.yaml that points Pawl at a sandbox. */
export function pawlConfig(info: SandboxInfo, serverPort: number, agent: object = DEFAULT_AGENT): object {
  return {
    version: 1,
    dataDir: '.pawl',
    temporal: { port: 0, uiPort: 0 },
    server: { host: '127.0.0.1', port: serverPort },
    linear: { teams: ['ENG'], apiUrl: info.linear.url, uploadsUrl: info.linear.uploadsUrl },
    github: { apiUrl: info.github.url },
    agent,
    waits: {
      reconcile: '2s',
      checksPoll: '1s',
      checksGrace: '3s',
      preview: '3s',
      feedback: '1s',
      retry: '200ms',
    },
    repos: [
      {
        repo: info.github.repo,
        baseBranch: 'main',
        productionBranch: 'main',
        previewProvider: 'none',
        setup: [],
        validate: ['npm test'],
      },
    ],
  };
}
