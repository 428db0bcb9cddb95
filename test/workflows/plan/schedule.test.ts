import fc from 'fast-check';
import { ancestorsOf } from '../../../activities/plan/format/graph.ts';
import { inOrder, nextStep, planStatus, type TaskState } from '../../../workflows/plan/schedule.ts';

/** Each task may wait for those listed after it, which is the harder order. */
const graphs = fc
  .array(fc.record({ links: fc.array(fc.nat(11), { maxLength: 3 }), fails: fc.boolean() }), { maxLength: 12 })
  .map((tasks) =>
    tasks.map(({ links, fails }, task) => ({
      id: String(task),
      after: links.filter((other) => other > task && other < tasks.length),
      mayFail: false,
      fails,
    })),
  );

test('in any graph, a task runs after its dependencies, within the cap, unless one before it failed', () => {
  const property = fc.property(
    graphs,
    fc.integer({ min: 1, max: 4 }),
    fc.infiniteStream(fc.nat()),
    (graph, slots, luck) => {
      const states = graph.map((): TaskState => 'waiting');
      for (;;) {
        const { start, skip } = nextStep(graph, states, slots);
        for (const task of skip) states[task] = 'skipped';
        for (const task of start) {
          expect(graph[task]!.after.filter((other) => states[other] !== 'completed')).toEqual([]);
          states[task] = 'running';
        }
        const running = [...states.keys()].filter((task) => states[task] === 'running');
        expect(running.length).toBeLessThanOrEqual(slots);
        if (running.length === 0) break;
        const ending = running[luck.next().value % running.length]!;
        states[ending] = graph[ending]!.fails ? 'failed' : 'completed';
      }
      const expected = graph.map(({ fails }, task) => {
        if ([...ancestorsOf(graph, task)].some((other) => graph[other]!.fails)) return 'skipped';
        return fails ? 'failed' : 'completed';
      });
      expect(states).toEqual(expected);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('the order for filing has every task once, after its blockers', () => {
  const property = fc.property(graphs, (graph) => {
    const order = inOrder(graph);
    expect(order.toSorted((a, b) => a - b)).toEqual([...graph.keys()]);
    for (const [place, task] of order.entries())
      expect(order.slice(0, place)).toEqual(expect.arrayContaining(graph[task]!.after));
  });
  fc.assert(property, { seed: 1 });
});

test('a task that may fail lets its dependants run, but not if it was skipped', () => {
  const graph = [
    { id: 'a', after: [], mayFail: true },
    { id: 'b', after: [0], mayFail: false },
  ];
  expect(nextStep(graph, ['failed', 'waiting'], 1)).toEqual({ start: [1], skip: [] });
  expect(nextStep(graph, ['skipped', 'waiting'], 1)).toEqual({ start: [], skip: [1] });
});

test('a plan is completed only if every task is', () => {
  expect(planStatus(['completed', 'completed'])).toBe('completed');
  expect(planStatus(['completed', 'failed', 'skipped'])).toBe('partial_failure');
  expect(planStatus(['failed', 'canceled'])).toBe('canceled');
});
