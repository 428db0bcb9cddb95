import { fieldsOf } from '../../workflows/lifecycle/predicate.ts';
import { InputError } from '../input-error.ts';
import type { Settings } from '../schema.ts';
import type { YamlFile } from '../yaml-file.ts';

/** Else every issue would wait for a preview that Pawl never looks for. */
export function requirePreviewProvider(file: YamlFile<Settings>): void {
  const { lifecycle, repos } = file.value;
  const index = lifecycle.rules.findIndex(
    ({ evidence }) => evidence && fieldsOf(evidence).includes('preview_url'),
  );
  if (index < 0 || repos.length === 0 || repos.some(({ previewProvider }) => previewProvider !== 'none'))
    return;
  throw new InputError(
    `${file.place(['lifecycle', 'rules', index])}: lifecycle.rules[${index}] reads preview_url, but no repo has a previewProvider. Set it to vercel or deployments.`,
  );
}
