import fc from 'fast-check';
import { textsOf } from '../../../activities/issue/brief.ts';
import { nextRound } from '../../../activities/issue/feedback.ts';
import { inheritedRecord } from '../../../activities/issue/legacy.ts';
import { pointId } from '../../../activities/issue/points.ts';
import { parseFindings } from '../../../activities/issue/turn-activities.ts';
import { commentIdFor, isOwnComment } from '../../../activities/linear/comments.ts';
import { stableUuid } from '../../../activities/storage/stable-id.ts';
import { configSchema } from '../../../config/schema.ts';
import type { Handled } from '../../../workflows/shared/pull-request.ts';

const MINUTE = 60_000;

test('however feedback is spread over time and rounds, each point is given exactly once, and the record stays small', () => {
  const arrival = fc.record({
    gap: fc.nat(30),
    lateBy: fc.nat(9),
    count: fc.constantFrom(0, 1, 3, 300),
    size: fc.constantFrom(1, 5000),
  });
  fc.assert(
    fc.property(fc.array(arrival, { maxLength: 6 }), (arrivals) => {
      const points = [];
      const given: string[] = [];
      let handled: Handled = { before: null, builtAt: null, ids: [] };
      let now = Date.UTC(2030, 0, 1);
      const round = () => {
        const next = nextRound(
          points.toSorted((a, b) => a.at.localeCompare(b.at)),
          handled,
          now,
        );
        given.push(...next.ids);
        handled = next.handled;
        return next.ids.length;
      };
      for (const { gap, lateBy, count, size } of arrivals) {
        now += gap * MINUTE;
        const at = new Date(now - lateBy * MINUTE).toISOString();
        for (let n = 0; n < count; n++)
          points.push({ id: `p${points.length}`, source: 'GitHub', author: '', at, body: 'x'.repeat(size) });
        round();
      }
      now += 60 * MINUTE;
      while (round() > 0);
      expect(given.toSorted()).toEqual(points.map(({ id }) => id).toSorted());
      expect(handled.ids).toEqual([]);
    }),
    { seed: 4, numRuns: 40 },
  );
});

test('the feedback at hand comes first among the texts whose uploads are fetched', () => {
  const comments = ['asked', 'newer'].map((id) => ({ id, body: id, author: 'A', from: 'member' }));
  const brief = { description: 'description', comments, parent: null };
  const texts = textsOf({} as never, brief as never, 'plan', [pointId('linear', 'asked')]);
  expect(texts.slice(0, 4)).toEqual(['asked', 'description', 'plan', 'newer']);
});

test("Pawl's comment ids are UUIDs of version 4 that tell it whose they are", () => {
  expect(commentIdFor('a key')).toMatch(
    /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/,
  );
  expect([commentIdFor('a key'), stableUuid('a key'), ''].map(isOwnComment)).toEqual([true, false, false]);
});

test('findings are read from a fenced reply, with the blocking ones first, and anything else is no review', () => {
  const findings = [false, true].map((blocking) => ({
    blocking,
    path: 'a.js',
    line: blocking ? 3 : null,
    message: 'm',
  }));
  expect(
    parseFindings(`\`\`\`json\n${JSON.stringify({ findings })}\n\`\`\``)?.map(({ place }) => place),
  ).toEqual(['a.js:3', 'a.js']);
  expect(['Looks good!', '{"findings": "none"}'].map(parseFindings)).toEqual([null, null]);
});

describe('markers of p-dev-harness', () => {
  const MARKER =
    'Done.\n\n<!--\nharness-orchestrator-v1\nphase: handoff\nbranch: cursor/eng_1\npr_url: https://github.com/acme/shop/pull/7\nbuilder_agent_id: bc-1\nbuilder_thread_generation: 2\n-->';
  const read = (body: string, { authorEmail = 'harness@example.com', provider = 'cursor' } = {}) => {
    const config = configSchema.parse({
      repos: ['acme/shop'],
      agent: { provider },
      legacy: { authors: ['Harness@example.com'] },
    });
    const comments = [
      { body, authorEmail, authorId: 'u', author: 'harness@example.com', at: '2030-01-01T00:00:00.000Z' },
    ];
    return inheritedRecord({ config, installation: 'ours' } as never, { comments } as never);
  };

  test('give the branch, the pull request and the Builder, also as Linear rewrites them', () => {
    const rewritten = MARKER.replaceAll(/[_<!]/g, '\\$&')
      .replace(/https\S+/, '[$&](<$&>)')
      .replaceAll('\n', '\r\n');
    expect(read(rewritten)).toEqual(read(MARKER));
    expect(read(MARKER)).toMatchObject({
      repo: 'acme/shop',
      branch: 'cursor/eng_1',
      pullRequest: { number: 7, url: 'https://github.com/acme/shop/pull/7' },
      builder: { agentId: 'bc-1', provider: 'cursor', generation: 2 },
    });
  });

  test('count only from a configured author, for a configured repo, with a branch that git allows', () => {
    expect(read(MARKER, { authorEmail: 'other@example.com' })).toBeNull();
    expect(read(MARKER.replace('acme/shop', 'acme/other'))).toBeNull();
    expect(read(MARKER.replace('cursor/eng_1', '--force'))).toBeNull();
  });

  test('lead to a replacement where there is no lineage, or no Cursor', () => {
    expect(read(MARKER.replace(/builder_.*\n/g, ''))?.builder.replaces).toEqual({
      agentId: null,
      reason: 'legacy_missing_lineage',
    });
    expect(read(MARKER, { provider: 'claude' })?.builder).toMatchObject({
      generation: 3,
      replaces: { agentId: 'bc-1', reason: 'agent_inaccessible' },
    });
  });
});
