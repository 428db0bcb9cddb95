import pc from 'picocolors';
import { z } from 'zod';
import type { TranscriptEvent } from '../../activities/agents/transcript.ts';
import { startOf } from '../../activities/agents/excerpt.ts';
import { plain } from '../output.ts';

type Speaker = 'Person' | 'Linear' | 'Pawl' | 'Agent' | 'Git';

const COLOURS = { Person: pc.magenta, Linear: pc.blue, Pawl: pc.cyan, Agent: pc.yellow, Git: pc.green };
const logSchema = z.object({
  level: z.string(),
  msg: z.string(),
  issue: z.string().optional(),
  status: z.string().optional(),
  cause: z.string().optional(),
});

/** Prints what happens, as it happens, with the seconds since the demo began. */
export class Timeline {
  readonly #write: (text: string) => void;
  readonly #startedAt = Date.now();
  readonly #shown = new Map<string, { statuses: string[]; msg: string }>();

  constructor(write: (text: string) => void) {
    this.#write = write;
  }

  say(speaker: Speaker, text: string): void {
    const seconds = ((Date.now() - this.#startedAt) / 1000).toFixed(1).padStart(5);
    this.#write(`${pc.dim(`${seconds} s`)}  ${COLOURS[speaker](speaker.padEnd(6))}  ${text}`);
  }

  quote(text: string, paint: (line: string) => string = String): void {
    const lines = plain(text)
      .split('\n')
      .filter((line) => line.trim() !== '');
    this.#write(lines.map((line) => `${' '.repeat(17)}${pc.dim('│')} ${paint(line)}`).join('\n'));
  }

  diff(text: string): void {
    const kept = text.split('\n').filter((line) => !/^(diff --git|index |new file|--- |@@)/.test(line));
    const paint = (line: string): string =>
      line.startsWith('+++')
        ? pc.bold(line.slice(6))
        : line.startsWith('+')
          ? pc.green(line)
          : line.startsWith('-')
            ? pc.red(line)
            : line;
    this.quote(kept.join('\n'), paint);
  }

  /** A line of the log of `pawl up`. */
  log(line: string): void {
    const entry = line.startsWith('{') ? logSchema.safeParse(JSON.parse(line)).data : undefined;
    if (!entry) return this.say('Pawl', plain(line));
    const { level, msg, issue, status, cause } = entry;
    if (level !== 'info') return this.say('Pawl', pc.yellow(plain(`${msg} ${cause ?? ''}`)));
    if (issue === undefined || status === undefined) return;
    const { statuses, msg: last } = this.#shown.get(issue) ?? { statuses: [] as string[], msg: '' };
    if (statuses.at(-1) !== status) {
      statuses.push(status);
      this.say('Linear', `${issue} is in ${pc.bold(status)}`);
    }
    if (last !== msg) this.say('Pawl', `${pc.dim(issue)} ${msg}`);
    this.#shown.set(issue, { statuses, msg });
  }

  timesIn(issue: string, status: string): number {
    return this.#shown.get(issue)?.statuses.filter((each) => each === status).length ?? 0;
  }

  agent(event: TranscriptEvent): void {
    if (event.type === 'tool_call') {
      const [, target = ''] = /"(?:file_path|command|pattern)":\s*"([^"]*)/.exec(event.text) ?? [];
      this.say(
        'Agent',
        plain(`${event.tool} ${startOf(target.replace(/^\/.*\/workspaces\/[^/]+\//, ''), 80)}`),
      );
    } else if (event.type === 'assistant' && !event.text.includes('\n')) {
      this.say('Agent', pc.italic(plain(`"${startOf(event.text, 160)}"`)));
    }
  }
}
