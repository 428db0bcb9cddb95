import { createReadStream } from 'node:fs';
import { errorCode } from '../../config/text-file.ts';

const NEWLINE = 0x0a;

/** For a file that grows, and need not exist yet. Each call yields the whole lines added since the last. */
export function lineReader(path: string): () => AsyncIterable<string> {
  let position = 0;
  let rest = Buffer.alloc(0);
  return async function* () {
    for await (const chunk of chunksFrom(path, position)) {
      position += chunk.length;
      const bytes = Buffer.concat([rest, chunk]);
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      rest = bytes.subarray(end);
      yield* bytes.toString('utf8', 0, end).split('\n');
    }
  };
}

async function* chunksFrom(path: string, start: number): AsyncIterable<Buffer> {
  try {
    yield* createReadStream(path, { start });
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}
