import { InputError } from './input-error.ts';

export function requireSafeForKey(setting: string, url: string): void {
  const { protocol, hostname } = new URL(url);
  if (protocol === 'https:' || ['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) return;
  throw new InputError(`${setting} is ${url}, but the key may travel only over https or on loopback.`);
}
