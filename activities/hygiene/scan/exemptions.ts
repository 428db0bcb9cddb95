import picomatch from 'picomatch';

export const ARCHIVE_FOLDER = 'archive';

const RECORD =
  /^((un)?licen[cs]es?|copying|notices?|third.party.\w+|change.?log)([-_.].*)?\.\w+$|^(patents|authors|contributors|changes|history|news|releases|release.notes)\.\w+$|[-_.](licen[cs]e|changelog)\.\w+$/i;
const FOREIGN_FOLDER =
  /^(\..+|vendor|third.party|(__)?fixtures(__)?|testdata|__snapshots__|licenses|changelogs?)$/i;
const GENERATED =
  /@generated|\b(auto-?generated|automatically generated|generated (automatically|by|from|with|file)|do not (edit|modify))\b/i;
/** Tools mark the one section that they own with such a comment, and the rest is a person's. */
const SECTION_MARK = /\b(start|begin|toc)\b/i;

/** Whether a path, relative to the folder under check, is none of hygiene's business. */
export function exemptPaths(ignored: readonly string[]): (path: string) => boolean {
  const isIgnored = matcherOf(ignored);
  return (path) => {
    const folders = path.split('/');
    const name = folders.pop() ?? '';
    const isForeign = folders.some((folder) => folder === ARCHIVE_FOLDER || FOREIGN_FOLDER.test(folder));
    return isForeign || RECORD.test(name) || isIgnored(path);
  };
}

/** Goes by a notice at the top: a comment, or a line that speaks of the file itself. */
export function isGenerated(text: string): boolean {
  const head = text.slice(0, 600);
  const notices = head.match(
    /<!--[^]*?-->|^\W*(@generated|(auto-?)?generated\b|this (file|page|doc\w*) (is|was)).*/gim,
  );
  return (notices ?? []).some((notice) => GENERATED.test(notice) && !SECTION_MARK.test(notice));
}

/** Each pattern is a glob, a file or a folder. */
export function matcherOf(patterns: readonly string[]): (path: string) => boolean {
  const names = patterns.map((pattern) => pattern.replace(/^\.?\/|\/+$/g, '').replace(/^\.?$/, '**'));
  const matches = picomatch(
    names.flatMap((name) => (name.startsWith('!') ? [name] : [name, `${name}/**`])),
    { dot: true },
  );
  return (path) => names.includes(path) || matches(path);
}
