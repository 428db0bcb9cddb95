// By hand, since it costs money: `node test/hygiene/live.mjs [--agent NAME] [--model NAME]`, after a build.
// A live model judges each golden tree. It must find the golden docs; its choice of edit may differ.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

const here = dirname(fileURLToPath(import.meta.url));
const pawl = join(here, '../../dist/client/pawl.js');

for (const name of readdirSync(join(here, 'golden'))) {
  const golden = parse(readFileSync(join(here, 'golden', name), 'utf8'));
  const root = mkdtempSync(join(tmpdir(), 'pawl-hygiene-live-'));
  try {
    for (const [path, text] of Object.entries(golden.files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    const args = [pawl, 'hygiene', 'check', root, '--json', ...process.argv.slice(2)];
    const report = JSON.parse(execFileSync(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] }));
    const found = new Set(report.entries.map(({ path, category }) => `${path} ${category.subtype}`));
    const wanted = new Set(golden.entries.map((line) => line.replace(/(:\S+)? (\S+).*/, ' $2')));
    console.log(name);
    for (const one of wanted) console.log(`  ${found.has(one) ? 'found ' : 'MISSED'} ${one}`);
    for (const one of found) if (!wanted.has(one)) console.log(`  extra  ${one}`);
    for (const { path, reason } of report.rejected) console.log(`  rejected ${path}: ${reason}`);
    if ([...wanted].some((one) => !found.has(one))) process.exitCode = 1;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
