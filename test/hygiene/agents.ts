import { propose } from './repo.ts';

export const README = '# Shop\n\nSee [the guide](gone.md).\n\nOld words.\n';
export const FIX_LINK = propose('README.md', 'replace-link', [3, 3], 'guide.md');
export const DROP_WORDS = propose('README.md', 'delete-range', [4, 5]);

/** A `command` agent that classifies as it is told, and answers a rewrite with a shout. */
export function agentProposing(...proposals: object[]) {
  return `
    import { readFileSync } from 'node:fs';
    const prompt = readFileSync(0, 'utf8');
    if (process.env.PAWL_TASK === 'generate') console.log(/<document>\\n([^]*)<\\/document>/.exec(prompt)[1].replace('Old', 'NEW'));
    else if (JSON.parse(readFileSync(process.env.PAWL_REPLY_SCHEMA, 'utf8')).properties.proposals)
      console.log(${JSON.stringify(JSON.stringify({ proposals }))});`;
}
