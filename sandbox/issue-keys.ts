/** Everything in a branch name or a title that could be an issue's key, in upper case. */
export function issueKeysIn(text: string): string[] {
  return [...new Set(text.toUpperCase().match(/[A-Z][A-Z0-9]*-\d+/g))];
}
