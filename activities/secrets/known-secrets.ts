import type { Config } from '../../config/load.ts';
import type { Secret } from './redactor.ts';

const OWN = /^(PAWL|LINEAR|GITHUB|GH|TEMPORAL|ANTHROPIC|CLAUDE_CODE|CODEX|OPENAI|CURSOR)_/;
const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?|AUTH|DSN)(_|$)|_(PW|PAT)$/i;
const PLACE_NAME = /_(PATH|FILE|DIR)$/;
/** A shorter value turns up in ordinary code, and would stop honest pushes. */
const MIN_LENGTH = 8;
const MIN_UNNAMED_LENGTH = 16;

/** The values that must never leave: Pawl's own credentials, and those in `.env` or named by config. */
export function knownSecrets({ env, dotenv, agent, repos }: Config): Secret[] {
  const passed = [...agent.env, ...repos.flatMap((repo) => [...repo.env, ...repo.setupEnv])];
  const own = Object.keys(env).filter((name) => OWN.test(name) && SECRET_NAME.test(name));
  const named = [...own, ...passed, ...Object.keys(dotenv)].map((name) => [name, env[name] ?? ''] as const);
  // A value in .env that the environment overrides is still a secret.
  return [...named, ...Object.entries(dotenv)].flatMap(([name, value]) =>
    secretParts(name, value.trim()).map((part) => ({ name, value: part })),
  );
}

export function hasSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !PLACE_NAME.test(name);
}

function secretParts(name: string, value: string): string[] {
  if (value.length < MIN_LENGTH || PLACE_NAME.test(name)) return [];
  if (name === 'GITHUB_APP_PRIVATE_KEY') {
    // Its lines are known one by one, since their breaks can be spelled in many ways.
    return [value, ...(value.replaceAll('\\n', '\n').match(/[A-Za-z\d+/]{32,}/g) ?? [])];
  }
  if (name === 'LINEAR_CLIENT_ID' || name === 'GITHUB_APP_ID') return [];
  if (SECRET_NAME.test(name)) return [value];
  if (URL.canParse(value)) {
    const { password } = new URL(value);
    if (password === '') return [];
    return password.length >= MIN_LENGTH ? [value, password] : [value];
  }
  const isSetting = /^[/~.]|\s/.test(value) || /MODEL|ADDRESS|NAMESPACE|HOST|REGION/.test(name);
  return value.length >= MIN_UNNAMED_LENGTH && !isSetting ? [value] : [];
}
