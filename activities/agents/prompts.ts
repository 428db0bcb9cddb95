import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Mustache from 'mustache';
import { packageRoot } from '../../config/package-root.ts';
import { messageOf, permanent } from '../failures.ts';
import { fillSlots, slotFor } from './quoting.ts';

const FRONT_MATTER = /^---\nversion: \d+\n---\n+/;

/** Renders `<name>.md` with partials from `partials/`. A value stays text: it is never read as a template, and ends no tag. */
export async function renderPrompt(
  name: string,
  view: object,
  folder: string = join(packageRoot, 'prompts'),
): Promise<string> {
  const templates: string[] = [];
  const values: string[] = [];
  const read = (file: string): string => {
    const template = readTemplate(join(folder, `${file}.md`));
    templates.push(template);
    return template;
  };
  const escape = (value: unknown): string => slotFor(values.push(String(value)) - 1);
  const outline = Mustache.render(read(name), view, (part) => read(join('partials', part)), { escape });
  const { text, hasEscapedTag } = fillSlots(outline, values, templates);
  return hasEscapedTag ? `${text}\n${read('escaped-tags')}` : text;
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
