import { nearestName } from '../../../config/names.ts';
import { ancestorsOf, dependenciesOf, graphOf } from './graph.ts';
import type { Task } from './schema.ts';

export const PLAN_LIMITS = { bytes: 2_000_000, tasks: 1000, dependencies: 20_000, filesPerTask: 50 } as const;

export interface Fault {
  /** Where in the plan it lies. */
  path: (string | number)[];
  message: string;
}

type Faults = Generator<Fault>;

/** Every reason why these tasks cannot run. It is lazy, so that a huge, wrong plan is refused quickly. */
export function* faultsOf(tasks: readonly Task[]): Faults {
  yield* sizeFaults(tasks);
  yield* repeatedIds(tasks);
  yield* unknownIds(tasks);
  yield* badNames(tasks);

  const head = tasks.slice(0, PLAN_LIMITS.tasks);
  if (dependencyCount(head) > PLAN_LIMITS.dependencies) return;
  const graph = graphOf(head);
  const ancestors = graph.map((_node, task) => ancestorsOf(graph, task));
  const follows = (task: number, other: number): boolean => ancestors[task]?.has(other) === true;
  yield* cycles(head, follows);
  yield* contestedFiles(head, (a, b) => follows(a, b) || follows(b, a));
}

function dependencyCount(tasks: readonly Task[]): number {
  return tasks.reduce((sum, task) => sum + dependenciesOf(task).length, 0);
}

function* sizeFaults(tasks: readonly Task[]): Faults {
  const counts = { tasks: tasks.length, dependencies: dependencyCount(tasks) };
  for (const what of ['tasks', 'dependencies'] as const) {
    if (counts[what] <= PLAN_LIMITS[what]) continue;
    const message = `The plan has ${counts[what]} ${what}, and the limit is ${PLAN_LIMITS[what]}. Split it.`;
    yield { path: ['tasks'], message };
  }
  for (const [index, { id, artifact_specs: specs }] of tasks.entries()) {
    if (specs.length <= PLAN_LIMITS.filesPerTask) continue;
    const message = `Task "${id}" has ${specs.length} files, and the limit is ${PLAN_LIMITS.filesPerTask}. Split it.`;
    yield { path: ['tasks', index, 'artifact_specs'], message };
  }
}

function* repeatedIds(tasks: readonly Task[]): Faults {
  const seen = new Set<string>();
  for (const [index, { id }] of tasks.entries()) {
    if (seen.has(id)) {
      yield { path: ['tasks', index, 'id'], message: `The id "${id}" is repeated. Give each task its own.` };
    }
    seen.add(id);
  }
}

function* unknownIds(tasks: readonly Task[]): Faults {
  const ids = new Set(tasks.map(({ id }) => id));
  for (const [index, task] of tasks.entries()) {
    const references = [
      ...task.depends_on.map((id, place) => ({ id, at: ['depends_on', place] })),
      ...Object.entries(task.needs).map(([name, id]) => ({ id, at: ['needs', name] })),
    ];
    for (const { id, at } of references.filter((reference) => !ids.has(reference.id))) {
      const others = [...ids].filter((other) => other !== task.id);
      const nearest = nearestName(id, others);
      const fix = nearest === null ? 'Add that task, or take it out here.' : `Did you mean "${nearest}"?`;
      yield {
        path: ['tasks', index, ...at],
        message: `Task "${task.id}" names the unknown id "${id}". ${fix}`,
      };
    }
  }
}

function* cycles(tasks: readonly Task[], follows: (task: number, other: number) => boolean): Faults {
  const told = new Set<number>();
  for (const task of tasks.keys()) {
    if (told.has(task) || !follows(task, task)) continue;
    const members = [...tasks.entries()].filter(([other]) => follows(task, other) && follows(other, task));
    for (const [member] of members) told.add(member);
    const names = members.map(([, { id }]) => `"${id}"`).join(', ');
    const what =
      members.length === 1 ? `Task ${names} waits for itself` : `Tasks ${names} wait for each other`;
    yield { path: ['tasks', task], message: `${what}, which is a cycle. Remove a dependency.` };
  }
}

function* badNames(tasks: readonly Task[]): Faults {
  for (const { task, name, path } of claimsOf(tasks)) {
    const problem = nameProblem(name);
    if (problem !== null) yield { path, message: `The file "${name}" of task "${task.id}" ${problem}.` };
  }
}

export function nameProblem(name: string): string | null {
  const parts = name.toLowerCase().split('/');
  if (/^([/\\]|~\/|[a-z]:[/\\])/i.test(name) || name.split(/[/\\]/).includes('..'))
    return 'leaves the workspace. Give a path inside it, such as src/api.ts';
  if (/[\\\p{Control}]/u.test(name)) return 'holds a \\ or a control character. Put / between folders';
  if (name === '.' || name.endsWith('/')) return 'is a folder. Name each file in it';
  if (parts.includes('.git') || parts.includes('node_modules'))
    return 'lies in .git or node_modules, where a plan may not write';
  if (name.length > 500 || parts.some((part) => Buffer.byteLength(part) > 255))
    return 'has too long a name. Shorten it';
  return null;
}

export interface Claim {
  task: Task;
  index: number;
  name: string;
  path: Fault['path'];
}

/** Each file that each task is to make. */
export function claimsOf(tasks: readonly Task[]): Claim[] {
  return tasks.flatMap((task, index) =>
    task.artifact_specs.map(({ name }, place) => ({
      task,
      index,
      name,
      path: ['tasks', index, 'artifact_specs', place, 'name'],
    })),
  );
}

function* contestedFiles(tasks: readonly Task[], areOrdered: (a: number, b: number) => boolean): Faults {
  // On macOS, names that differ only in letter case or in how an accent is encoded are one file.
  const keyOf = (name: string): string => name.normalize('NFC').toLowerCase();
  const byFile = new Map<string, Claim[]>();
  const claims = claimsOf(tasks);
  for (const claim of claims) {
    const { task, index, name, path } = claim;
    const earlier = byFile.get(keyOf(name)) ?? [];
    const rival = earlier.find((other) => other.index === index || !areOrdered(index, other.index));
    if (rival?.index === index) {
      yield { path, message: `Task "${task.id}" lists the file "${name}" twice. Keep one.` };
    } else if (rival) {
      const message = `Tasks "${rival.task.id}" and "${task.id}" both claim the file "${name}", in no order. Make one depend on the other.`;
      yield { path, message };
    }
    byFile.set(keyOf(name), [...earlier, claim]);
  }
  for (const { name, path } of claims) {
    const parts = keyOf(name).split('/');
    const [file] = parts.flatMap((_part, depth) => byFile.get(parts.slice(0, depth).join('/')) ?? []);
    if (!file) continue;
    yield {
      path,
      message: `"${name}" needs a folder where task "${file.task.id}" makes the file "${file.name}".`,
    };
  }
}
