/** Shows any text as it is, within a line. Linear would turn a bare `name.md` into a link. */
export function code(text: string): string {
  const line = text.replaceAll(/[\r\n]+/g, ' ');
  const fence = fenceFor(line, 1);
  return fence.length === 1 ? `\`${line}\`` : `${fence} ${line} ${fence}`;
}

export function codeBlock(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function blockQuote(text: string): string {
  return text.trim().replaceAll(/^/gm, '> ');
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** Joins the parts that are there into paragraphs. */
export function paragraphs(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}
