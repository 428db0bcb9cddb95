import type {
  SDKAssistantMessageError as Fault,
  SDKResultMessage,
  SDKResultSuccess,
} from '@anthropic-ai/claude-agent-sdk';
import { transient } from '../../failures.ts';
import type { TurnEnd } from '../provider.ts';

const PASSING_STATUSES = [408, 409, 429];
const PASSING_FAULTS: readonly Fault[] = ['rate_limit', 'overloaded', 'server_error', 'unknown'];

/** Throws `transient` for a fault that may pass. */
export function endingOf(result: SDKResultMessage, fault: Fault | undefined, wantsJson: boolean): TurnEnd {
  if (result.subtype !== 'success') {
    if (result.startup_failure_reason === 'resume_target_not_found')
      return { outcome: 'thread_lost', lossReason: 'agent_not_found' };
    if (result.subtype === 'error_max_budget_usd') return { outcome: 'over_budget' };
    return { outcome: 'failed', reason: `Claude failed (${result.subtype}): ${result.errors.join('\n')}` };
  }
  // An API error comes as a "success" too.
  if (result.is_error) return apiFailure(result, fault);
  // A model that never calls the tool for structured output leaves only its text, for the caller to judge.
  const isJson = wantsJson && result.structured_output !== undefined;
  return { outcome: 'replied', reply: isJson ? JSON.stringify(result.structured_output) : result.result };
}

function apiFailure(
  { api_error_status: status = null, result }: SDKResultSuccess,
  fault: Fault | undefined,
): TurnEnd {
  // A connection that is refused or dropped has no status.
  const passing =
    status === null
      ? PASSING_FAULTS.some((other) => other === fault)
      : status >= 500 || PASSING_STATUSES.includes(status);
  if (passing) throw transient(`Claude's API cannot answer now: ${result}`);
  return { outcome: 'failed', reason: `${adviceFor(status)} Claude said: ${result}` };
}

function adviceFor(status: number | null): string {
  if (status === 401 || status === 403)
    return 'The key was refused. Set a valid ANTHROPIC_API_KEY in .env, and restart Pawl.';
  if (status === 404) return 'The model was not found. Check `agent.model` and ANTHROPIC_BASE_URL.';
  return 'Claude could not finish the turn.';
}
