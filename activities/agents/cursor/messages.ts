import type { Run } from '@cursor/sdk';
import type { TurnObserver } from '../provider.ts';

/** Tells the observer what a run's stream shows, until it ends or `over` aborts. */
export async function reportStream(run: Run, observer: TurnObserver, over: AbortSignal): Promise<void> {
  const openCalls = new Set<string>();
  // Text comes in pieces, and a secret can be redacted only whole.
  let text = '';
  const flush = (): void => {
    if (text !== '') observer.saw({ type: 'assistant', text });
    text = '';
  };
  for await (const message of run.stream()) {
    if (over.aborted) return;
    observer.alive();
    if (message.type === 'assistant') {
      text += message.message.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
    }
    if (message.type !== 'tool_call') continue;
    flush();
    const { call_id: id, name, status, args = {}, result = '' } = message;
    if (!openCalls.has(id)) observer.saw({ type: 'tool_call', tool: name, text: JSON.stringify(args) });
    openCalls.add(id);
    if (status === 'running') continue;
    openCalls.delete(id);
    const shown = typeof result === 'string' ? result : JSON.stringify(result);
    observer.saw({ type: 'tool_result', failed: status === 'error', text: shown });
  }
  if (!over.aborted) flush();
}
