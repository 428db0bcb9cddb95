import { readFile, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { isWithin, trace } from '../../process/real-path.ts';

const NAMES = ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md'];
const MAX_BYTES = 100_000;

/** The repo's notes for agents. Claude would load them only together with the repo's hooks. */
export async function repoInstructions(workspacePath: string): Promise<string> {
  const root = trace(workspacePath).real;
  const paths = new Set(NAMES.map((name) => trace(join(root, name)).real));
  const sections: string[] = [];
  for (const path of paths) {
    // Pawl reads these unconfined, so a link must not lead it to a secret.
    if (!isWithin(path, root) || !path.endsWith('.md')) continue;
    const file = await stat(path).catch(() => null);
    if (!file?.isFile()) continue;
    const body =
      file.size > MAX_BYTES ? 'It is too long to show here. Read it yourself.' : await readFile(path, 'utf8');
    sections.push(`# The repository's ${relative(root, path)}\n\n${body}`);
  }
  return sections.join('\n\n');
}
