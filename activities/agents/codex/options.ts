import type { Turn } from '../provider.ts';

export const KEY_VARIABLE = 'CODEX_API_KEY';

const FEATURES_OFF = [
  'apps',
  'plugins',
  'hooks',
  'goals',
  'multi_agent',
  'image_generation',
  'daemon_auto_start',
  // A snapshot of the shell would bring an earlier turn's variables back.
  'shell_snapshot',
  // An outage is Temporal's to wait out.
  'unbounded_connection_retries',
];

interface Launch {
  baseUrl: string;
  model: string | null;
  isolated: boolean;
  schemaPath: string | undefined;
  /** Null starts a thread. */
  threadId: string | null;
}

/** The arguments for one turn, whose prompt comes on standard input. */
export function codexArguments({ request, env }: Turn, launch: Launch): string[] {
  const settings = {
    model_provider: 'pawl',
    'model_providers.pawl.name': 'OpenAI',
    'model_providers.pawl.base_url': launch.baseUrl,
    'model_providers.pawl.env_key': KEY_VARIABLE,
    'model_providers.pawl.wire_api': 'responses',
    'model_providers.pawl.request_max_retries': 0,
    'model_providers.pawl.stream_max_retries': 1,
    approval_policy: 'never',
    web_search: 'disabled',
    check_for_update_on_startup: false,
    // A login shell would reset PATH.
    allow_login_shell: false,
    'analytics.enabled': false,
    'feedback.enabled': false,
    'otel.exporter': 'none',
    'otel.metrics_exporter': 'none',
    'features.enable_request_compression': false,
    'shell_environment_policy.ignore_default_excludes': true,
    'shell_environment_policy.exclude': env[KEY_VARIABLE] === undefined ? [KEY_VARIABLE] : [],
    ...Object.fromEntries(FEATURES_OFF.map((name) => [`features.${name}`, false])),
  };
  // Codex's own sandbox is needed only where Pawl's does not keep a reader from writing.
  const sandbox = request.access === 'read' && !launch.isolated ? 'read-only' : 'danger-full-access';
  return [
    ['exec', '--json', '--skip-git-repo-check', '--ignore-user-config', '--ignore-rules'],
    Object.entries(settings).flatMap(([name, value]) => ['--config', `${name}=${JSON.stringify(value)}`]),
    ['--sandbox', sandbox, '--cd', request.workspace.path],
    launch.model === null ? [] : [`--model=${launch.model}`],
    launch.schemaPath === undefined ? [] : ['--output-schema', launch.schemaPath],
    launch.threadId === null ? [] : ['resume', launch.threadId],
    ['-'],
  ].flat();
}
