import pLimit from 'p-limit';
import { listRecordedIssues, saveAttachment } from '../linear/issues.ts';
import type { IssueContext } from './context.ts';
import { adoptedAttachment } from './record-codec.ts';

const AT_ONCE = 4;

/** Signs the records that Pawl 0.1 left on open issues, as they stand. Returns how many. It may be done again. */
export async function adoptRecords(context: IssueContext): Promise<number> {
  const { linear, directory } = context;
  const teamIds = directory.teams.map(({ id }) => id);
  const issues = await listRecordedIssues(linear, teamIds);
  const adopted = issues.flatMap((issue) => adoptedAttachment(context, issue) ?? []);
  await pLimit(AT_ONCE).map(adopted, (attachment) => saveAttachment(linear, attachment));
  return adopted.length;
}
