import { statSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { isWithin, trace } from '../../activities/process/real-path.ts';
import { InputError } from '../../config/input-error.ts';
import type { CheckOrder } from '../../workflows/hygiene/activities.ts';
import type { Category } from '../../workflows/hygiene/categories.ts';

export interface NarrowingOptions {
  scope?: string;
  category?: Category;
}

/** The real path of the folder that a command was given. */
export function rootOf(path: string): string {
  const { real } = trace(path);
  let isFolder: boolean;
  try {
    isFolder = statSync(real).isDirectory();
  } catch {
    throw new InputError(`${path} does not exist. Name the folder that holds the docs.`);
  }
  if (!isFolder)
    throw new InputError(`${path} is a file. Name its repo's folder, and the file with --scope.`);
  return real;
}

export function checkOrderOf(root: string, { scope, category }: NarrowingOptions): CheckOrder {
  if (scope?.trim() === '') throw new InputError("--scope is empty. Give a glob such as 'docs/**'.");
  const real = scope !== undefined && isAbsolute(scope) ? trace(scope).real : null;
  const inRoot = real !== null && isWithin(real, root) ? relative(root, real) || '.' : scope;
  return { scope: inRoot ?? null, category: category ?? null };
}
