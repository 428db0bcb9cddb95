import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { kindOf, placeOf } from '../../activities/hygiene/report/wording.ts';
import { packageRoot } from '../../config/package-root.ts';
import { repoWith } from './repo.ts';

const GOLDEN = join(packageRoot, 'test', 'hygiene', 'golden');

test.each(readdirSync(GOLDEN))('%s gives its report, and cleans as it should', async (name) => {
  const golden = parse(readFileSync(join(GOLDEN, name), 'utf8'));
  const repo = repoWith(golden.files, { archive: golden.archive });
  const { shortlist, entries, rejected } = await repo.check(golden.proposals);
  expect(shortlist.map(({ path }) => path)).toEqual(golden.shortlist);
  expect(entries.map((e) => `${placeOf(e)} ${e.category.subtype} ${kindOf(e)} ${e.safety_tier}`)).toEqual(
    golden.entries,
  );
  expect(rejected.map(({ path }) => path)).toEqual(golden.rejected);
  for (const { id } of entries) expect(repo.read('.dochygiene/report.md')).toContain(id);

  await repo.clean();
  const expected = { ...golden.files, ...golden.cleaned };
  const found = Object.keys(expected).map((path) => [
    path,
    existsSync(repo.at(path)) ? repo.read(path) : null,
  ]);
  expect(Object.fromEntries(found)).toEqual(expected);
});
