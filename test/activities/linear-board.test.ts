import { matchBoard } from '../../activities/linear/directory.ts';
import { configSchema } from '../../config/schema.ts';

function match(team: Record<string, string>, statuses = {}) {
  const config = configSchema.parse({ lifecycle: { board: 'simple' }, linear: { teams: ['ENG'], statuses } });
  const real = Object.entries(team).map(([name, type], position) => ({ id: name, name, type, position }));
  const { states, problems } = matchBoard(config, 0, real);
  const names = [states.readyForBuild, states.building, states.pmReview, states.merged].map(
    (state) => state?.name,
  );
  return problems.length > 0 ? problems : names;
}

const STOCK = { Backlog: 'backlog', Todo: 'unstarted', 'In Progress': 'started', Done: 'completed' };

test.each([
  ['a stock team', STOCK, {}, ['Todo', 'In Progress', undefined, 'Done']],
  [
    'stock names among others',
    { Icebox: 'unstarted', Design: 'started', 'in review': 'started', ...STOCK },
    {},
    ['Todo', 'In Progress', 'in review', 'Done'],
  ],
  [
    'renamed statuses',
    { Next: 'unstarted', 'Code Review': 'started', Doing: 'started', Shipped: 'completed' },
    {},
    ['Next', 'Doing', 'Code Review', 'Shipped'],
  ],
  [
    'a status that config names',
    { ...STOCK, QA: 'started' },
    { pmReview: 'QA' },
    ['Todo', 'In Progress', 'QA', 'Done'],
  ],
  [
    'a name that the team lacks',
    STOCK,
    { pmReview: 'QA' },
    [expect.stringContaining('linear.statuses.pmReview is "QA"')],
  ],
  ['no status to wait in', { ...STOCK, Todo: 'backlog' }, {}, [expect.stringContaining('type unstarted')]],
])('the simple board on %s', (_name, team, statuses, expected) =>
  expect(match(team, statuses)).toEqual(expected),
);
