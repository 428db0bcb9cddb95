import type { CommandResult } from '../../workflows/shared/validation.ts';
import { sha256 } from '../storage/stable-id.ts';
import { failedTestIn, isPassedTest } from './test-report.ts';

/** What differs between two runs of the same failure. */
const NOISE = [
  /\d{4}-\d\d-\d\d[T ][\d:_.,]+Z?|\b\d\d:\d\d:\d\d(\.\d+)?/g,
  /\b\d+(\.\d+)? ?(ms|s|m|secs?|seconds?)\b/g,
  /\b0x[0-9a-f]+/gi,
  /(?<=\.[a-z]{1,4})(:\d+){1,2}|\(\d+,\d+\)|\(node:\d+\)|(?<=localhost|127\.0\.0\.1):\d+/g,
  /\/tmp\/[^\s/'"]+/g,
  /\b\d+ (passing|passed|examples|tests|runs|assertions|files)\b/g,
];

/**
 * The failed tests by name where the output names any, and otherwise the output itself without its noise.
 * `folders` are the paths that belong to this run alone, such as its workspace.
 */
export function signatureOf(result: CommandResult, output: string, folders: readonly string[]): string {
  const lines = folders
    .flatMap((folder) => [folder, encodeURI(folder)])
    .toSorted((a, b) => b.length - a.length)
    .reduce((text, folder) => text.replaceAll(folder, ''), output)
    // Jest repeats its failures, but only in a run of many files.
    .replace(/^Summary of all failing tests$[^]*?^Test Suites:/m, '')
    .split('\n');
  const failed = lines.flatMap((line) => failedTestIn(line) ?? []);
  // How far a command got before its time ran out is chance.
  const evidence =
    failed.length > 0 || result.outcome === 'timed_out'
      ? failed
      : [`exit ${result.exitCode}`, ...lines.filter((line) => !isPassedTest(line)).flatMap(withoutNoise)];
  return sha256(JSON.stringify([result.command, result.outcome, evidence.toSorted()])).slice(0, 16);
}

function withoutNoise(line: string): string[] {
  const text = NOISE.reduce((rest, pattern) => rest.replace(pattern, ''), line).trim();
  return text === '' ? [] : [text];
}
