import type { AnalysisTask, Task } from '../../../workflows/prodify/state.ts';
import { sectionOf } from '../../markdown/sections.ts';
import { gapsInDiagnosis, SEVERITIES } from './diagnosis.ts';
import { readSteps } from './plan.ts';
import { readReview, scoreOf, SCORES } from './review.ts';

const MAX_COMPLAINTS = 12;

export const SECTIONS: Readonly<Record<AnalysisTask, readonly string[]>> = {
  '01-understand': [
    'Project Summary',
    'Entry Points',
    'Module Map',
    'Dependency Overview',
    'Key Observations',
    'Uncertainty',
  ],
  '02-diagnose': ['Top 5 Priorities', ...SEVERITIES, 'Reliability Risks'],
  '03-architecture': ['Detected Pattern', 'Target Style', 'Layer Definitions', 'Violations', 'Gap Analysis'],
  '04-plan': ['Summary', 'Steps'],
};

/** What a reply lacks. `paths` are the repo's files. */
export function shortfallsOf(task: Task, reply: string, paths: readonly string[]): string[] {
  if (task === '05-refactor') return [];
  if (task === '06-validate') return ofReview(reply);
  const sections = SECTIONS[task]
    .filter((title) => sectionOf(reply, new RegExp(String.raw`${title}(?: \(.*\))?`)) === null)
    .map((title) => `the section "${title}"`);
  return [
    ...sections,
    ...(task === '02-diagnose' ? gapsInDiagnosis(reply, paths) : []),
    ...(task === '04-plan' ? ofPlan(reply) : []),
  ].slice(0, MAX_COMPLAINTS);
}

function ofPlan(plan: string): string[] {
  const steps = readSteps(plan);
  if (steps.length === 0) return ['a step under `### Step ID: <id>`'];
  return steps.flatMap(({ id, lacks }, at) => [
    ...(steps.findIndex((step) => step.id === id) < at ? [`an id of its own for the second step ${id}`] : []),
    ...lacks.map((name) => `the bullet "${name}" of step ${id}`),
  ]);
}

function ofReview(reply: string): string[] {
  const { verdict, remaining, regressions } = readReview(reply);
  // Asking again must not give a FAIL the chance to become a PASS.
  if (verdict === 'FAIL') return [];
  return [
    ...(verdict === null ? ['the line `- PASS/FAIL:` with one of the two'] : []),
    ...SCORES.filter((name) => scoreOf(reply, name) === null).map((name) => `the score for ${name}`),
    ...(remaining === null ? ['the section "Remaining Issues"'] : []),
    ...(regressions === null ? ['the section "Regressions"'] : []),
  ];
}
