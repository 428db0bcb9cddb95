import { createHash } from 'node:crypto';

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** The same key always gives the same id. It has the form of a UUID v4, which Linear and Claude demand. */
export function stableUuid(key: string): string {
  const hex = sha256(key);
  const variant = ((Number.parseInt(hex.charAt(16), 16) & 0x3) | 0x8).toString(16);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** A file name that a person can recognise and that no other key shares, whatever the key holds. */
export function fileNameFor(key: string): string {
  const readable = key
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .slice(0, 48)
    .replaceAll(/^-|-$/g, '');
  return `${readable || 'x'}-${sha256(key).slice(0, 10)}`;
}
