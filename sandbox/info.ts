/** The content of sandbox.json: all that a script needs to play a person. */
export interface SandboxInfo {
  version: 1;
  linear: { url: string; uploadsUrl: string; humanToken: string; teamId: string };
  github: { url: string; humanToken: string; repo: string; cloneUrl: string };
  controlUrl: string;
}
