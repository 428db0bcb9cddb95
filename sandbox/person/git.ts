import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git, gitOrNull, identity } from '../git.ts';

/** Each call works in a fresh clone, so it sees what the server holds now. A `ref` is any revision. */
export class PersonWithGit {
  readonly #cloneUrl: string;

  constructor(cloneUrl: string) {
    this.#cloneUrl = cloneUrl;
  }

  /** Commits files (`null` deletes one) and returns the SHA. A new branch starts at the default one. */
  push(branch: string, files: Record<string, string | null>, message = `Change ${branch}`): Promise<string> {
    return this.#inClone([], async (dir) => {
      await gitOrNull(dir, ['checkout', '--detach', `origin/${branch}`, '--']);
      for (const [path, content] of Object.entries(files)) {
        const file = join(dir, path);
        await mkdir(dirname(file), { recursive: true });
        await (content === null ? rm(file) : writeFile(file, content));
      }
      await git(dir, ['add', '--all']);
      const env = { ...identity('AUTHOR', 'person'), ...identity('COMMITTER', 'person') };
      await git(dir, ['commit', '--allow-empty', '--file=-'], { env, input: message });
      await git(dir, ['push', 'origin', `HEAD:refs/heads/${branch}`]);
      return git(dir, ['rev-parse', 'HEAD']);
    });
  }

  /** Force-pushes a branch back to a commit. */
  async rewind(branch: string, sha: string): Promise<void> {
    await this.#inClone([], (dir) => git(dir, ['push', '--force', 'origin', `${sha}:refs/heads/${branch}`]));
  }

  /** Null when the ref or the file does not exist. */
  readFile(ref: string, path: string): Promise<string | null> {
    return this.#inClone(['--mirror'], (dir) =>
      gitOrNull(dir, ['cat-file', 'blob', `${ref}:${path}`], { verbatim: true }),
    );
  }

  /** Newest first. */
  async log(ref: string): Promise<{ sha: string; author: string; message: string }[]> {
    const log = await this.#read(['log', '-z', '--format=%H%n%an <%ae>%n%B', ref, '--']);
    return log
      .split('\0')
      .filter(Boolean)
      .map((entry) => {
        const [sha = '', author = '', ...message] = entry.split('\n');
        return { sha, author, message: message.join('\n').trimEnd() };
      });
  }

  /** With one ref, what that commit changed. */
  diff(ref: string, since = `${ref}~1`): Promise<string> {
    return this.#read(['diff', since, ref, '--']);
  }

  async branches(): Promise<string[]> {
    const listed = await git(tmpdir(), ['ls-remote', '--heads', this.#cloneUrl]);
    return listed.match(/(?<=\trefs\/heads\/).+/g) ?? [];
  }

  #read(args: string[]): Promise<string> {
    return this.#inClone(['--mirror'], (dir) => git(dir, args));
  }

  async #inClone<T>(flags: string[], work: (dir: string) => Promise<T>): Promise<T> {
    const dir = await mkdtemp(join(tmpdir(), 'pawl-person-'));
    try {
      await git(dir, [
        'clone',
        '--template=',
        '--config=maintenance.auto=false',
        ...flags,
        this.#cloneUrl,
        '.',
      ]);
      return await work(dir);
    } finally {
      await rm(dir, { recursive: true, force: true });
    }
  }
}
