import { crashMatrix } from './matrix.ts';
import { BESIDE_DETAILED } from './outages.ts';

crashMatrix(
  'detailed',
  async ({ story }) => {
    expect(await story.issue.headlines()).toEqual([
      'Plan',
      'Ready for review',
      'Revised',
      'Repaired',
      'Merged',
    ]);
    expect(await story.issue.person.git.readFile('main', 'src/list.txt')).toBe('first\ntheirs\nours\n');
    expect(story.wire.replies).toEqual(['plan', 'build', 'revise', 'repair']);
  },
  BESIDE_DETAILED,
);
