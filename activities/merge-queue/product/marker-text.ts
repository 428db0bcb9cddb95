import { z } from 'zod';

export const MARKER_PATH = '.p-dev/product.json';

export type Initialization = 'uninitialized' | 'initialized';

const markerSchema = z.looseObject({ initializationStatus: z.string() });

/** Emphasis and backticks may lie between the words, since the line is also written in Markdown. */
const LINE = /(?<lead>Product[ \t]+initiali[sz]ation[*_`\\ \t]*:[*_`\\ \t]*)(?<value>[a-z]+)/i;

/** Null if the text is in neither of the marker's forms, or has another value. */
export function parseMarker(text: string): Initialization | null {
  const value = (jsonIn(text)?.initializationStatus ?? LINE.exec(text)?.groups?.value)?.trim().toLowerCase();
  return value === 'initialized' || value === 'uninitialized' ? value : null;
}

/** Changes the one word, so the layout and the other fields stay as people wrote them. */
export function initializedMarker(text: string): string {
  if (jsonIn(text) === null) return withLineInitialized(text) ?? text;
  return text.replaceAll(/("initializationStatus"\s*:\s*")[^"]*/g, '$1initialized');
}

/** Null if the text has no such line. */
export function withLineInitialized(text: string): string | null {
  return LINE.test(text) ? text.replace(LINE, '$<lead>initialized') : null;
}

function jsonIn(text: string): z.output<typeof markerSchema> | null {
  try {
    return markerSchema.parse(JSON.parse(text.replace(/^\uFEFF/, '')));
  } catch {
    return null;
  }
}
