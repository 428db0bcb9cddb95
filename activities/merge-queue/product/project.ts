import { z } from 'zod';
import type { LinearApi } from '../../linear/api.ts';
import { withLineInitialized } from './marker-text.ts';

const LINE = 'Product initialization: initialized';
/** Linear's limit for `description`. The long text below it is `content`. */
const MAX_DESCRIPTION_LENGTH = 255;

const projectSchema = z.object({ id: z.string(), description: z.string(), content: z.string().nullable() });
const readReply = z.object({ issue: z.object({ project: projectSchema.nullable() }) });
type ProjectText = Omit<z.output<typeof projectSchema>, 'id'>;

export async function ensureProjectInitialized(api: LinearApi, issueId: string): Promise<void> {
  const { project } = (await api.send('ReadProject', { id: issueId }, readReply)).issue;
  const input = project ? initializingChange(project) : {};
  if (project && Object.keys(input).length > 0)
    await api.send('UpdateProject', { id: project.id, input }, z.unknown());
}

/** The fields to write. The line is changed wherever it stands, and added only if it stands nowhere. */
export function initializingChange({ description, content }: ProjectText): Partial<ProjectText> {
  const [short, long] = [withLineInitialized(description), withLineInitialized(content ?? '')];
  if (short !== null || long !== null) {
    return {
      ...(short !== null && short !== description && { description: short }),
      ...(long !== null && long !== content && { content: long }),
    };
  }
  const append = (text: string | null): string => (text ? `${text}\n\n${LINE}` : LINE);
  return append(description).length <= MAX_DESCRIPTION_LENGTH
    ? { description: append(description) }
    : { content: append(content) };
}
