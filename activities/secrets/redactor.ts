export interface Secret {
  name: string;
  value: string;
}

export interface Redactor {
  /** Replaces each known secret with `[redacted NAME]`. Redact before cutting text, or half a secret survives. */
  redact(text: string): string;
  /** The name of a secret that the text holds, or null. */
  find(text: string): string | null;
}

export function createRedactor(secrets: readonly Secret[]): Redactor {
  const spellings = secrets
    .filter(({ value }) => value !== '')
    .flatMap(({ name, value }) => spellingsOf(value).map((text) => ({ name, text })))
    // One secret may hold another; the longer must go first or its remainder would show.
    .toSorted((a, b) => b.text.length - a.text.length);
  return {
    redact: (text) =>
      spellings.reduce((out, { name, text }) => out.split(text).join(`[redacted ${name}]`), text),
    find: (text) => spellings.find((spelling) => text.includes(spelling.text))?.name ?? null,
  };
}

/** The forms that a value takes in JSON, URLs and HTTP headers. */
function spellingsOf(value: string): string[] {
  const base64 = (text: string): string => Buffer.from(text).toString('base64').replace(/=+$/, '');
  return [
    ...new Set([
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value),
      base64(value),
      base64(`x-access-token:${value}`),
    ]),
  ];
}
