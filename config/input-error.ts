/** Bad usage, config or input. The command prints the message alone and exits 2, so it must name the fix. */
export class InputError extends Error {
  override readonly name = 'InputError';
}
