import type { TeamIssue } from './team-issue.ts';

/** The agent sessions of an issue, as a person uses them. */
export function inSessions(issue: TeamIssue) {
  const { sessions } = issue.person;
  const latest = () => sessions.latest(issue.id);
  const said = async (type: string) =>
    (await latest()).activities.filter((activity) => activity.type === type).map(({ text }) => text);
  return Object.assign(issue, {
    session: latest,
    sessions: () => sessions.all(issue.id),
    delegate: () => sessions.delegate(issue.id),
    mention: (text: string) => sessions.mention(issue.id, text),
    prompt: async (text: string) => sessions.prompt(await latest(), text),
    stop: async () => sessions.stop(await latest()),
    said,
    /** Waits until the latest session has this many such activities. */
    hears: (type: string, words: RegExp, times = 1) =>
      issue.until(
        `to hear the ${type} ${words} ${times} time(s)`,
        async () => (await said(type)).filter((text) => words.test(text)).length >= times,
      ),
  });
}
