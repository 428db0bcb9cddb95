import { InputError } from '../../config/input-error.ts';

/** A key from what people paste: any letter case, or the URL. */
export function parseKey(given: string): string {
  const key = /^(?:https?:\/\/\S+\/issue\/)?([a-z0-9]+-\d+)(?:[/?#]\S*)?$/i.exec(given.trim())?.[1];
  if (key === undefined) throw new InputError(`"${given}" is not an issue's key. A key looks like ENG-12.`);
  return key.toUpperCase();
}
