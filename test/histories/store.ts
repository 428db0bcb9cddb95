import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Client } from '@temporalio/client';
import { historyFromJSON, historyToJSON } from '@temporalio/common/proto-utils';
import { packageRoot } from '../../config/package-root.ts';

const FOLDER = join(packageRoot, 'test', 'histories');

interface Stored {
  version: 1;
  workflowId: string;
  type: string;
  finished: boolean;
  history: unknown;
}

/** The histories of every release. */
export function readHistories() {
  const names = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' });
  return names
    .filter((name) => name.endsWith('.json.gz'))
    .map((name) => {
      const stored: Stored = JSON.parse(gunzipSync(readFileSync(join(FOLDER, name))).toString());
      return { ...stored, name, history: historyFromJSON(stored.history) };
    });
}

/** Stores the workflows of these types as they stand now, under this version of the package. It replaces none. */
export async function recordHistories(client: Client, scene: string, types: string[], most = Infinity) {
  const { version } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));
  mkdirSync(join(FOLDER, version), { recursive: true });
  for (const type of types) {
    let count = 0;
    for await (const { workflowId, runId } of client.workflow.list({ query: `WorkflowType = '${type}'` })) {
      const handle = client.workflow.getHandle(workflowId, runId);
      const finished = (await handle.describe()).status.name !== 'RUNNING';
      const history = JSON.parse(historyToJSON(await handle.fetchHistory()), anonymous);
      const stored: Stored = { version: 1, workflowId, type, finished, history };
      const path = join(FOLDER, version, `${scene}.${type}.${++count}.json.gz`);
      if (!existsSync(path)) writeFileSync(path, gzipSync(JSON.stringify(stored), { level: 9 }));
      if (count === most) break;
    }
    if (count === 0) throw new Error(`The scene "${scene}" has no ${type}.`);
  }
}

/** Leaves out what names the machine that recorded it. A payload is base64. */
function anonymous(key: string, value: unknown) {
  if (typeof value !== 'string') return value;
  if (key === 'stackTrace') return undefined;
  if (key === 'identity' || key === 'normalName') return 'worker';
  const plain = (text: string) =>
    text
      .replaceAll(tmpdir(), '/scratch')
      .replaceAll(packageRoot, '/pawl')
      .replaceAll(new RegExp(`\\b${hostname().split('.')[0]!.slice(0, 24)}(?=-[0-9a-f]{6})`, 'g'), 'host');
  return key === 'data'
    ? Buffer.from(plain(Buffer.from(value, 'base64').toString())).toString('base64')
    : plain(value);
}
