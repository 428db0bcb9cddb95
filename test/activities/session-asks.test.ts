import { openAsks } from '../../activities/session/asks.ts';

const stub = { id: 'comment', createdAt: '2026-01-01T00:00:00.000Z', user: null, externalUser: null };
const delegated = {
  id: 'session',
  creator: null,
  issue: { delegate: { isMe: true } },
  comment: stub,
  sourceComment: null,
  activities: [],
};

test.each([
  ["an automation's delegation", {}, ['delegation']],
  ["an outsider's mention", { comment: { ...stub, externalUser: { id: 'outsider' } } }, []],
  ["an integration's mention in a thread", { sourceComment: stub }, []],
])('on an issue that is delegated to Pawl, %s', (_what, change, kinds) => {
  expect(openAsks({} as never, { ...delegated, ...change } as never).map(({ kind }) => kind)).toEqual(kinds);
});
