import type { Reply } from '../../../workflows/prodify/activities.ts';
import type { AnalysisTask, Task } from '../../../workflows/prodify/state.ts';
import { sectionOf } from '../../markdown/sections.ts';
import { itemsUnder } from './markdown.ts';
import { readSteps } from './plan.ts';
import { readReview, scoreOf, SCORES } from './review.ts';

const SEVERITIES = ['Critical Issues', 'High Issues', 'Medium Issues', 'Low Issues'];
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

export function diagnosedIssues(report: string): string[] {
  return SEVERITIES.flatMap((title) => itemsUnder(report, title) ?? []);
}

export function shortfallsOf(task: Task, reply: string): Pick<Reply, 'lacking' | 'wanting'> {
  if (task === '05-refactor') return { lacking: [], wanting: [] };
  if (task === '06-validate') return { lacking: ofReview(reply), wanting: [] };
  const sections = SECTIONS[task]
    .filter((title) => sectionOf(reply, new RegExp(String.raw`${title}(?: \(.*\))?`)) === null)
    .map((title) => `the section "${title}"`);
  const unplaced = (task === '02-diagnose' ? diagnosedIssues(reply) : []).filter(
    (issue) => !/\w[./]\w|file/i.test(issue),
  );
  return {
    lacking: [...sections, ...(task === '04-plan' ? ofPlan(reply) : [])].slice(0, MAX_COMPLAINTS),
    wanting: unplaced
      .slice(0, MAX_COMPLAINTS)
      .map((issue) => `the file and the evidence for "${issue.slice(0, 60)}"`),
  };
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
