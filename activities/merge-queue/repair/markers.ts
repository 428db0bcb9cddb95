const MARKER = /^(<{7,}|>{7,}|\|{7,})( |\r?$)/gm;
/** Also a heading's underline, so it counts only in a file that had a conflict. */
const DIVIDER = /^={7}\r?$/gm;

export function countMarkers(text: string, hadConflict: boolean): number {
  return (text.match(MARKER)?.length ?? 0) + (hadConflict ? (text.match(DIVIDER)?.length ?? 0) : 0);
}

/**
 * The side that won every conflict of git's merge of `head` and `base`, as with `-X ours` or `-X theirs`.
 * Such a file still has the other side's lines that merged cleanly, so it equals neither side's version.
 */
export function sideTaken(
  merged: string,
  resolved: string,
  { head, base }: { head: string; base: string },
): 'branch' | 'base' | null {
  const conflict = new RegExp(
    `^<{7,} ${head}[^\\n]*\\n([^]*?)^={7,}\\r?\\n([^]*?)^>{7,} ${base}[^\\n]*\\n`,
    'gm',
  );
  if (merged.search(conflict) === -1) return null;
  // Git ends each side with a newline, even where the file had none.
  const isJust = (side: string): boolean =>
    merged.replaceAll(conflict, side).trimEnd() === resolved.trimEnd();
  if (isJust('$1')) return 'branch';
  return isJust('$2') ? 'base' : null;
}
