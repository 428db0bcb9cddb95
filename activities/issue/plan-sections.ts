import { sectionOf } from '../markdown/sections.ts';

const PLAN_SECTIONS = ['Context', 'Approach', 'Files', 'Out of scope', 'Risks', 'Validation', 'Rollback'];

/** A title may go on for a few words, as "Files to change" does. */
export function lackingSections(plan: string): string[] {
  const titleOf = (name: string): RegExp =>
    new RegExp(String.raw`${name.replaceAll(' ', '[ -]')}(?: \S+){0,3}?\.?`);
  return PLAN_SECTIONS.filter((name) => sectionOf(plan, titleOf(name)) === null);
}
