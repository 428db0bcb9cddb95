/** Stands for a value in a prompt's outline, which is all that its templates wrote. */
const SLOT = /\0(\d+)\0/g;
/** The agents' own programs frame their notes to the model in these. */
const AGENTS_TAGS = ['system-reminder', 'environment_context', 'user_instructions', 'INSTRUCTIONS'];
const LINE_BREAK = /\r\n|[\n\r\u0085\u2028\u2029]/g;

export function slotFor(index: number): string {
  return `\0${index}\0`;
}

/**
 * Puts each value into its slot so that it cannot end what it stands in: a tag, a pair of quotes, a span of code or
 * an item of a list. Anything else in it stays as it was written.
 */
export function fillSlots(
  outline: string,
  values: readonly string[],
  templates: readonly string[],
): { text: string; hasEscapedTag: boolean } {
  const tags = tagPatterns(templates);
  const safe = values.map((value) => tags.reduce((text, tag) => text.replace(tag, '&lt;'), value));
  const fill = (text: string, change = (value: string) => value): string =>
    text.replace(SLOT, (_slot, index: string) => change(safe[Number(index)] ?? ''));

  const lines = outline.split('\n').map((line) =>
    line.replace(/`[^`]+`|"\0\d+\0"|\0\d+\0/g, (part) => {
      if (part.startsWith('`')) return part.includes('\0') ? codeSpan(fill(part.slice(1, -1))) : part;
      if (part.startsWith('"')) return fill(part, (value) => oneLine(value).replaceAll('"', '&quot;'));
      return fill(part, line.startsWith('- ') ? (value) => value.replace(LINE_BREAK, '\n  ') : undefined);
    }),
  );
  return { text: lines.join('\n'), hasEscapedTag: safe.some((value, index) => value !== values[index]) };
}

/** Each finds the `<` of a tag that the templates use. An opening one must be exact, or `List<Issue>` would be one. */
function tagPatterns(templates: readonly string[]): RegExp[] {
  const used = templates.flatMap((template) => template.match(/(?<=<\/)[\w-]+(?=>$)/gm) ?? []);
  const name = `(?:${[...new Set([...used, ...AGENTS_TAGS])].join('|')})`;
  const gap = String.raw`[\s\p{Cf}]*`;
  return [
    new RegExp(String.raw`<(?=${gap}/${gap}${name}(?![\w-]))`, 'giu'),
    new RegExp(String.raw`<(?=${name}(?:\s*>|\s+[\w-]+=|$))`, 'g'),
  ];
}

function codeSpan(code: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  const space = longest > 0 ? ' ' : '';
  return fence + space + oneLine(code) + space + fence;
}

function oneLine(text: string): string {
  return text.replace(LINE_BREAK, String.raw`\n`);
}
