import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { createRedactingStream } from '../../../activities/agents/redacting-stream.ts';
import { openTranscript } from '../../../activities/agents/transcript-writer.ts';
import { readTranscript, transcriptPath } from '../../../activities/agents/transcript.ts';
import { createRedactor } from '../../../activities/secrets/redactor.ts';

const env = {
  SHORT: 'tok_12345',
  LONG: 'tok_12345_and_more',
  PEM: '-----BEGIN-----\nMIIEvQ\n-----END-----\n',
};
const redactor = createRedactor(Object.entries(env).map(([name, value]) => ({ name, value })));
const START = {
  type: 'turn_start',
  task: 'build',
  subject: 'ENG-1',
  provider: 'command',
  threadId: 't',
  retry: false,
} as const;

let dataDir: string;
beforeEach(() => void (dataDir = mkdtempSync(join(tmpdir(), 'pawl-transcript-'))));
afterEach(() => rmSync(dataDir, { recursive: true }));

const open = (key: string) => openTranscript(transcriptPath(dataDir, 'id'), { key }, { redactor, env });

async function events() {
  const all = [];
  for await (const event of readTranscript(dataDir, 'id')) all.push(event);
  return all;
}

function streamed(text: string, size: number) {
  const stream = createRedactingStream(redactor, env);
  let out = '';
  for (let at = 0; at < text.length; at += size) out += stream.push(text.slice(at, at + size));
  return { early: out, whole: out + stream.end() };
}

test('output is redacted the same, wherever its chunks are cut', () => {
  const piece = fc.constantFrom(...Object.values(env), 'word ', '\n', 'tok_', '-----BEGIN-----\n');
  fc.assert(
    fc.property(fc.array(piece), fc.integer({ min: 1, max: 30 }), (pieces, size) => {
      expect(streamed(pieces.join(''), size).whole).toBe(redactor.redact(pieces.join('')));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('whole lines are shown at once, and a line without end is not held for ever', () => {
  expect(streamed('one\ntwo', 100).early).toBe('one\n');
  const endless = `${env.PEM.trim()}x ${env.SHORT} `.replaceAll('\n', '').repeat(3000);
  const { early, whole } = streamed(endless, 997);
  expect(early).not.toBe('');
  expect(whole).toBe(redactor.redact(endless));
});

test('a tool result is redacted before it is cut, and standard error is bounded', async () => {
  const transcript = open('k');
  transcript.write({ type: 'tool_result', failed: false, text: `${'x'.repeat(3993)}${env.SHORT} and on` });
  for (let count = 0; count < 30; count++) transcript.stderr(`${'y'.repeat(99_999)}\n`);
  transcript.stderr('last words');
  expect(transcript.endStderr()).toMatch(/last words$/);
  const [result, ...stderr] = await events();
  expect(result).toMatchObject({ text: `${'x'.repeat(3993)}[redac…` });
  expect(stderr).toHaveLength(10);
  expect(stderr.at(-1)).toMatchObject({ text: expect.stringContaining('left out') });
});

test('a line that a crash cut short costs only that line', async () => {
  open('one').write(START);
  appendFileSync(transcriptPath(dataDir, 'id'), '{"version":1,"at');
  open('two').write(START);
  expect(await events()).toMatchObject([{ turnKey: 'one' }, { turnKey: 'two' }]);
});

test("a newer Pawl's transcript is refused", async () => {
  open('one').write(START);
  appendFileSync(transcriptPath(dataDir, 'id'), '{"version":2}\n');
  await expect(events()).rejects.toThrow('a newer Pawl wrote it');
});

test('following waits for a transcript that is yet to begin, until it is told to stop', async () => {
  expect(await events()).toEqual([]);
  const stop = new AbortController();
  const following = readTranscript(dataDir, 'id', { follow: true, signal: stop.signal })[
    Symbol.asyncIterator
  ]();
  for (const text of ['first', 'größer 🦊'.repeat(20_000)]) {
    const next = following.next();
    open('k').write({ type: 'assistant', text });
    expect((await next).value).toMatchObject({ text });
  }
  stop.abort();
  expect((await following.next()).done).toBe(true);
});
