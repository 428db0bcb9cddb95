/** For text that others wrote, in a workflow's details. */
export function escapeMarkdown(text: string): string {
  return text.replaceAll(/[\\`*_[\]<>!]/g, String.raw`\$&`);
}
