/** Lines that name a failed test. The first group holds the name, with no number or timing. */
const FAILED_TEST = [
  /^not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.*?)(?: # time=.*)?$/, // TAP
  /^✖ (?!failing tests:|\d+ problems? )(.+?)(?: \([\d.]+m?s\))?$/, // node:test's spec reporter
  /^● (?!Console$)(.+)$/, // jest
  /^FAIL\s+(.+?)(?:\s+\(?[\d.]+ ?m?s\)?)?$/, // a file in jest or vitest, a package in go
  /^(?:FAILED|ERROR) (\S+\.py\b.*?)(?: - .*)?$/, // pytest
  /^(?:FAIL|ERROR): (\w+ \([\w.]+\).*)$/, // unittest
  /^--- FAIL: (\S+)/, // go
  /^test (.+) \.\.\. FAILED$/, // cargo
];

const PASSED_TEST = /^(ok\s|[✔✓√] |PASS\b|--- PASS|=== RUN|# Subtest|test .* \.\.\. ok$)| PASSED\b/;

/** Test runners write short lines, and the patterns would be slow on a minified file. */
const MAX_LINE_CHARS = 1_000;

export function failedTestIn(line: string): string | null {
  const text = line.slice(0, MAX_LINE_CHARS).trim();
  for (const pattern of FAILED_TEST) {
    const name = pattern.exec(text)?.[1];
    if (name !== undefined) return name;
  }
  return null;
}

export function isPassedTest(line: string): boolean {
  return PASSED_TEST.test(line.slice(0, MAX_LINE_CHARS).trim());
}
