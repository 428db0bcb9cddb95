import { json, type Reply } from '../http.ts';
import type { Hub } from './hub.ts';
import type { Account, Pull } from './records.ts';
import type { Repo } from './repo.ts';

export interface Context {
  hub: Hub;
  repo: Repo;
  account: Account;
  url: URL;
  params: Record<string, string>;
  input: unknown;
}

/** Keyed by the method and the path below /repos/{owner}/{repo}, in the words of GitHub's reference. */
export type Routes = Record<string, (context: Context) => Reply | Promise<Reply>>;

export class ApiError extends Error {
  readonly reply: Reply;

  constructor(status: number, message: string, errors?: unknown[]) {
    super(message);
    this.reply = failure(status, message, errors);
  }
}

export function failure(status: number, message: string, errors?: unknown[]): Reply {
  return json(status, { message, errors, status: String(status) });
}

export function invalid(resource: string, detail: { message: string } | { field: string }): ApiError {
  const code = 'field' in detail ? 'invalid' : 'custom';
  return new ApiError(422, 'Validation Failed', [{ resource, code, ...detail }]);
}

export function found<T>(value: T | null | undefined, message = 'Not Found', status = 404): T {
  if (value === null || value === undefined) throw new ApiError(status, message);
  return value;
}

export function pullOf({ repo, params }: Context): Pull {
  return found(repo.pulls[Number(params.pull_number ?? params.issue_number) - 1]);
}

export async function commitOf({ repo, params }: Context): Promise<string> {
  const ref = params.ref ?? params.sha ?? '';
  return found(await repo.resolve(ref), `No commit found for SHA: ${ref}`, 422);
}

const DEFAULT_SIZE = 30;
const MAX_SIZE = 100;

export function paged<T>(url: URL, items: T[], shape: (page: T[]) => unknown = (page) => page): Reply {
  const number = (name: string): number => Math.max(0, Math.floor(Number(url.searchParams.get(name))));
  const size = Math.min(number('per_page') || DEFAULT_SIZE, MAX_SIZE);
  const page = number('page') || 1;
  const last = Math.ceil(items.length / size);
  const link = Object.entries({
    ...(page < last && { next: page + 1, last }),
    ...(page > 1 && { prev: page - 1, first: 1 }),
  })
    .map(([rel, target]) => {
      const to = new URL(url);
      to.searchParams.set('page', String(target));
      return `<${to.href}>; rel="${rel}"`;
    })
    .join(', ');
  return json(200, shape(items.slice((page - 1) * size, page * size)), link ? { link } : {});
}
