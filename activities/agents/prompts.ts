import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Mustache from 'mustache';
import { packageRoot } from '../../config/package-root.ts';
import { messageOf, permanent } from '../failures.ts';

const FRONT_MATTER = /^---\nversion: \d+\n---\n+/;

/** Renders `<name>.md` with partials from `partials/`. Values go in as they are, and are never read as a template. */
export async function renderPrompt(
  name: string,
  view: object,
  folder: string = join(packageRoot, 'prompts'),
): Promise<string> {
  const template = readTemplate(join(folder, `${name}.md`));
  const partial = (part: string): string => readTemplate(join(folder, 'partials', `${part}.md`));
  return Mustache.render(template, view, partial, { escape: String });
}

function readTemplate(path: string): string {
  let text: string;
  try {
    text = readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
  } catch (error) {
    throw permanent(`A prompt cannot be read (${messageOf(error)}). Install Pawl again.`);
  }
  if (!FRONT_MATTER.test(text)) throw permanent(`${path} must start with the front matter \`version: N\`.`);
  return text.replace(FRONT_MATTER, '');
}
