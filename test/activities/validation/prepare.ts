import { join } from 'node:path';
import { createIsolation } from '../../../activities/process/isolation.ts';
import { createCommands } from '../../../activities/validation/commands.ts';
import { headOf } from '../../../activities/workspace/history.ts';
import { withWorktree } from '../../../activities/workspace/workspace.ts';
import { createProject, redactor, SECRET, signal } from '../workspace/project.ts';

/** A project with a Builder's workspace. `validate` makes a clean run of the commit that this is at. */
export async function prepare(mode: 'off' | 'required' = 'off', files = {}, variables = {}) {
  const project = createProject(files);
  const { root, dataDir, source, workspaces } = project;
  const workspace = await project.ensure();
  const env = {
    ...project.env,
    GITHUB_TOKEN: SECRET,
    NPM_TOKEN: 'npm',
    GIT_CONFIG_NOSYSTEM: '1',
    ...variables,
  };
  // On PATH, the project's folder is readable, so that only being hidden protects .env and dataDir.
  env.PATH += `:${root}`;
  const isolation = await createIsolation({ mode, hidden: [join(root, '.env'), dataDir], env });
  const restart = () => createCommands({ dataDir, isolation, redactor, env }, workspaces);
  const commands = restart();
  const listOf = (list, change = {}) => ({
    commands: list,
    passEnv: [],
    caches: [],
    network: false,
    timeoutMs: 60_000,
    ...change,
  });
  const usual = { source, owner: 'ENG-1', key: 'run' };
  const setup = (list, change = {}, stop = signal) =>
    commands.setup(workspace, { ...usual, setup: listOf(list, { network: true, ...change }) }, stop);
  async function validate(list, change = {}, { setup: before = [], lists: given, ...run }: any = {}) {
    const commit = await withWorktree(workspace, signal, ({ git }) => headOf(git));
    const lists = { setup: listOf(before), validate: listOf(list, change), ...given };
    return commands.cleanRun({ ...usual, id: 'check', commit, ...lists, ...run }, signal);
  }
  return { ...project, workspace, commands, restart, listOf, setup, validate };
}
