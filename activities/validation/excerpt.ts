import { failedTestIn, isPassedTest } from './test-report.ts';

const CUT = '\n[…]\n';
const LINES_PER_FAILURE = 40;
const ERROR_WORD = /\b(error|panic|exception|traceback|fatal)\b/i;

/** At most `maxChars` of the output: the failures, which may lie anywhere, and the end, which sums them up. */
export function excerptOf(output: string, maxChars: number): string {
  const text = output.trim();
  if (text.length <= maxChars) return text;
  const room = maxChars - CUT.length;
  if (room <= 0) return wholeCharacters(text.slice(text.length - maxChars));

  const failures = failureLines(text) || linesFrom(text, (line) => ERROR_WORD.test(line));
  const start = failures.slice(0, Math.floor(room * 0.7));
  const end = text.slice(start.length - room);
  return wholeCharacters(end.includes(start) ? CUT.trimStart() + text.slice(-room) : start + CUT + end);
}

/** Each failed test's line, with what follows it. */
export function failureLines(text: string): string {
  return linesFrom(text, (line) => failedTestIn(line) !== null);
}

function linesFrom(text: string, starts: (line: string) => boolean): string {
  let left = 0;
  return text
    .split('\n')
    .filter((line) => {
      if (starts(line)) left = LINES_PER_FAILURE;
      else if (isPassedTest(line)) left = 0;
      return left-- > 0;
    })
    .join('\n');
}

/** A cut can split a surrogate pair, and a model's API refuses half of one. */
function wholeCharacters(text: string): string {
  return text.replaceAll(/\p{Surrogate}/gu, '');
}
