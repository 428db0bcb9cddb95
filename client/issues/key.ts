import { InputError } from '../../config/input-error.ts';

/** What people paste: a key in any letter case, or the URL. */
const KEY = /^(?:https?:\/\/\S+\/issue\/)?([a-z0-9]+-\d+)(?:[/?#]\S*)?$/i;

export function isKey(given: string): boolean {
  return KEY.test(given.trim());
}

export function parseKey(given: string): string {
  const key = KEY.exec(given.trim())?.[1];
  if (key === undefined) throw new InputError(`"${given}" is not an issue's key. A key looks like ENG-12.`);
  return key.toUpperCase();
}
