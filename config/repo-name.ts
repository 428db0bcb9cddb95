const HOST = /^(?:[a-z+]+:\/\/[^/]+\/|[^@/\s]+@[^:/]+:|[\w-]+(?:\.[\w-]+)+\/)/i;
const NAME = /^([\w-]+)\/([\w.-]+?)(?:\.git)?(?:[/?#].*)?$/;

/** `owner/name` from that form, or from a web, clone or SSH URL. Null for anything else. */
export function parseRepoName(text: string): string | null {
  const trimmed = text.trim();
  const [, owner, name] = NAME.exec(trimmed.replace(HOST, '')) ?? [];
  if (!owner || !name || /^\.+$/.test(name)) return null;
  // `src/cart/index.js` is a path. Only a URL may go on after the name.
  if (!HOST.test(trimmed) && /\/.+\/./.test(trimmed)) return null;
  return `${owner}/${name}`;
}
