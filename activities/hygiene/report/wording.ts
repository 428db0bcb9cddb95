import { dirname } from 'node:path';
import { bullets, code, codeBlock, paragraphs } from '../../markdown/quote.ts';
import type { Entry, Report } from './schema.ts';

function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export function kindOf(entry: Entry): string {
  return 'exact_edit' in entry ? entry.exact_edit.kind : 'rewrite';
}

export function placeOf(entry: Entry): string {
  const anchor = 'exact_edit' in entry ? entry.exact_edit.anchor : null;
  if (!anchor) return entry.path;
  const { start_line: start, end_line: end } = anchor;
  return `${entry.path}:${start === end ? start : `${start}-${end}`}`;
}

export function headline({ scan, shortlist, entries, rejected }: Report): string {
  const auto = entries.filter(({ safety_tier }) => safety_tier === 'auto').length;
  return (
    `${counted(scan.files_scanned, 'doc')} scanned, ${shortlist.length} shortlisted. ` +
    `${counted(entries.length, 'entry', 'entries')} (${auto} auto, ${entries.length - auto} confirm), ` +
    `${rejected.length} rejected.`
  );
}

/** report.md */
export function reportText(report: Report): string {
  const { scan, shortlist, entries, rejected } = report;
  const narrowed = [scan.scope && `scope ${code(scan.scope)}`, scan.category && `category ${scan.category}`];
  const signals = shortlist.flatMap(({ path, signals: own }) =>
    own.map(({ kind, line, detail }) => `${code(line ? `${path}:${line}` : path)} ${kind}: ${code(detail)}`),
  );
  const named = ({ path, reason }: { path: string | null; reason: string }): string =>
    `${code(path ?? 'no path')}: ${oneLine(reason)}`;
  return `${paragraphs(
    '# Doc hygiene',
    `${[`Checked ${scan.scanned_at}`, ...narrowed].filter(Boolean).join(', ')}. ${headline(report)}`,
    section('Entries, by tokens saved', entries.map(entryText).join('\n\n')),
    section('Weighted tokens saved, by folder', bullets(savingsByFolder(entries))),
    section('Rejected', bullets(rejected.map(named))),
    section('Skipped', bullets(scan.skipped.map(named))),
    section('Signals', bullets(signals)),
  )}\n`;
}

export function section(title: string, body: string): string | false {
  return body !== '' && `## ${title}\n\n${body}`;
}

export function oneLine(text: string): string {
  return text.replaceAll(/\s+/g, ' ').trim();
}

function entryText(entry: Entry): string {
  const { category, token_estimate: tokens } = entry;
  const text = 'exact_edit' in entry ? entry.exact_edit.text : entry.instruction;
  return paragraphs(
    `### ${code(placeOf(entry))}: ${kindOf(entry)}`,
    oneLine(entry.reason),
    bullets([
      `${code(entry.id)}, ${entry.safety_tier}, ${category.class}/${category.subtype}`,
      `Saves ${tokens.saved_tokens} of ${counted(tokens.raw_tokens, 'token')}; ${tokens.weighted_tokens} weighted (${tokens.injection_frequency})`,
    ]),
    text ? codeBlock(text) : null,
  );
}

/** A folder's total takes in the folders below it. */
function savingsByFolder(entries: readonly Entry[]): string[] {
  const totals = new Map<string, number>();
  for (const { path, token_estimate } of entries) {
    for (let folder = path; folder !== dirname(folder);) {
      folder = dirname(folder);
      totals.set(folder, (totals.get(folder) ?? 0) + token_estimate.weighted_tokens);
    }
  }
  return [...totals]
    .toSorted(([, a], [, b]) => b - a)
    .map(([folder, total]) => `${code(`${folder}/`)}: ${total}`);
}
