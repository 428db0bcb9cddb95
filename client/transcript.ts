import pc from 'picocolors';
import { readTranscript, type TranscriptEvent } from '../activities/agents/transcript.ts';
import { InputError } from '../config/input-error.ts';
import { interruption } from './interruption.ts';
import { plain, print, printJson, progress } from './output.ts';

export async function printTranscript(
  dataDir: string,
  { id, name }: { id: string; name: string },
  { follow, json }: { follow?: boolean; json?: boolean },
): Promise<void> {
  if (follow && json)
    throw new InputError('--json prints one value, so it cannot go with --follow. Leave one out.');
  const events: TranscriptEvent[] = [];
  let isEmpty = true;
  for await (const event of readTranscript(dataDir, id, {
    follow,
    signal: follow ? interruption() : undefined,
  })) {
    isEmpty = false;
    if (json) events.push(event);
    else print(render(event));
  }
  if (json) printJson({ events });
  if (isEmpty) progress(`No agent has worked on ${name} on this host.`);
}

function render(event: TranscriptEvent): string {
  const indented = (text: string): string => plain(text).trimEnd().replaceAll(/^/gm, '    ');
  switch (event.type) {
    case 'turn_start':
      return pc.bold(
        `── ${event.task} by ${event.provider}, ${event.at}${event.retry ? ' (after an interruption)' : ''}`,
      );
    case 'prompt':
      return `${pc.cyan('prompt')}\n${pc.dim(indented(event.text))}`;
    case 'assistant':
      return `${pc.green('agent')}\n${indented(event.text)}`;
    case 'tool_call':
      return `${pc.yellow(plain(event.tool))} ${plain(event.text)}`;
    case 'tool_result':
      return (event.failed ? pc.red : pc.dim)(indented(event.text));
    case 'stderr':
      return `${pc.red('stderr')}\n${indented(event.text)}`;
    case 'turn_end':
      return `${pc.bold(`── ${event.outcome.replace('_', ' ')}`)}${event.outcome === 'replied' ? '' : `\n${indented(event.text)}`}\n`;
  }
}
