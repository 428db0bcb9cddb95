// `npm run surface`: promises every name that the code has now. It takes none back.
import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { currentSurface, PROMISED, promised } from './names.ts';

test('the new names are promised', async () => {
  const before = promised();
  const after = Object.fromEntries(
    Object.entries(currentSurface()).map(([kind, names]) => [
      kind,
      [...new Set([...(before[kind] ?? []), ...names])].toSorted(),
    ]),
  );
  const style = { ...(await resolveConfig(PROMISED)), filepath: PROMISED };
  writeFileSync(PROMISED, await format(JSON.stringify(after, null, 2), style));
  expect(promised()).toEqual(after);
});
