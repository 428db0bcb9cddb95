import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { renderPrompt } from '../../../activities/agents/prompts.ts';

const folder = mkdtempSync(join(tmpdir(), 'pawl-prompts-'));
mkdirSync(join(folder, 'partials'));
writeFileSync(join(folder, 'partials', 'issue.md'), '---\r\nversion: 1\r\n---\r\nTitle: {{title}}\r\n');
writeFileSync(join(folder, 'build.md'), '---\nversion: 3\n---\n\nBuild.\n{{> issue}}\n');
writeFileSync(join(folder, 'misspelt.md'), '---\nversion: 1\n---\n{{> isue}}\n');
writeFileSync(join(folder, 'bare.md'), 'Build.\n');
afterAll(() => rmSync(folder, { recursive: true }));

test("an issue's text goes into a prompt as it is", async () => {
  const title = '<b> & "{{title}}"';
  expect(await renderPrompt('build', { title }, folder)).toBe(`Build.\nTitle: ${title}\n`);
});

test.each([
  ['misspelt', 'isue.md'],
  ['bare', 'version: N'],
])('the prompt %s is refused', async (name, cause) => {
  await expect(renderPrompt(name, {}, folder)).rejects.toThrow(cause);
});
