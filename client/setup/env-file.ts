import { isDeepStrictEqual } from 'node:util';
import { parse } from 'dotenv';
import { InputError } from '../../config/input-error.ts';

/** Sets variables in the text of a .env, and leaves every other line as it is. */
export function withVariables(source: string, values: Readonly<Record<string, string>>): string {
  return Object.entries(values).reduce((text, [name, value]) => withVariable(text, name, value), source);
}

function withVariable(text: string, name: string, value: string): string {
  const before = parse(text);
  if ((before[name] ?? '') === value) return text;
  const line = `${name}=${quoted(name, value)}`;
  const old = new RegExp(
    String.raw`^([ \t]*(?:export[ \t]+)?)${name}[ \t]*=[ \t]*(?:"[^"]*"|'[^']*'|[^\s#]*)`,
    'gm',
  );
  const replaced = text.replaceAll(old, (_whole, start: string) => start + line);
  if (isDeepStrictEqual(parse(replaced), { ...before, [name]: value })) return replaced;
  // The last line for a name is the one that counts.
  return `${text}${text === '' || text.endsWith('\n') ? '' : '\n'}${line}\n`;
}

function quoted(name: string, value: string): string {
  const forms = [`"${value.replaceAll('\n', '\\n')}"`, `'${value}'`];
  const form = /^[\w.+/=:@-]*$/.test(value) ? value : forms.find((each) => parse(`X=${each}`).X === value);
  if (form === undefined)
    throw new InputError(`${name} holds characters that a .env cannot. Check its value.`);
  return form;
}
