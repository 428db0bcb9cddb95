import { hearComment } from './agent-sessions.ts';
import { upsertAttachment, type AttachmentInput } from './attachments.ts';
import { inputError, invalidArgument } from './errors.ts';
import { announceComment } from './events.ts';
import { changeIssue, createIssue, eraseIssue, updateIssue, type IssueInput } from './issues.ts';
import { storedMarkdown } from './markdown.ts';
import { succeeded, type ById, type Session } from './queries.ts';
import type { IssueFields } from './records.ts';
import { sessionMutations } from './session-mutations.ts';
import type { View } from './views.ts';

type RelationInput = { id?: string; issueId: string; relatedIssueId: string; type: string };
type CommentInput = { id?: string; issueId?: string; parentId?: string; body?: string };

export function issueMutations({ store, viewer, views }: Session): View {
  const update = (id: string, input: IssueInput): View =>
    succeeded(store, { issue: views.issue(updateIssue(store, viewer, store.issue(id), input)) });
  const shelve = (id: string, fields: Partial<IssueFields>): View => {
    const issue = changeIssue(store, viewer, store.issue(id), fields, fields.trashed ? 'remove' : 'update');
    return succeeded(store, { entity: views.issue(issue) });
  };
  return {
    issueCreate: ({ input }: { input: IssueInput }) =>
      succeeded(store, { issue: views.issue(createIssue(store, viewer, input)) }),
    issueUpdate: ({ id, input }: ById & { input: IssueInput }) => update(id, input),
    issueAddLabel: ({ id, labelId }: ById & { labelId: string }) => update(id, { addedLabelIds: [labelId] }),
    issueRemoveLabel: ({ id, labelId }: ById & { labelId: string }) =>
      update(id, { removedLabelIds: [labelId] }),
    issueArchive: ({ id, trash }: ById & { trash?: boolean }) =>
      shelve(id, { archivedAt: store.now(), trashed: trash || null }),
    issueUnarchive: ({ id }: ById) => shelve(id, { archivedAt: null, trashed: null }),
    issueDelete({ id, permanentlyDelete }: ById & { permanentlyDelete?: boolean }) {
      const trashed = shelve(id, { archivedAt: store.now(), trashed: true });
      if (!permanentlyDelete) return trashed;
      eraseIssue(store, store.issue(id));
      return succeeded(store, { entity: null });
    },
    issueRelationCreate({ input }: { input: RelationInput }) {
      const issueId = store.issue(input.issueId).id;
      const relatedIssueId = store.issue(input.relatedIssueId).id;
      if (issueId === relatedIssueId) throw inputError('An issue cannot be related to itself.');
      const [existing] = store.relations.where(
        (each) => each.issueId === issueId && each.relatedIssueId === relatedIssueId,
      );
      const relation = existing
        ? store.relations.update(existing.id, { type: input.type })
        : store.relations.insert({ type: input.type, issueId, relatedIssueId }, input.id);
      return succeeded(store, { issueRelation: views.relation(relation) });
    },
    issueRelationDelete: ({ id }: ById) => succeeded(store, { entityId: store.relations.remove(id).id }),
    attachmentCreate: ({ input }: { input: AttachmentInput }) =>
      succeeded(store, { attachment: views.attachment(upsertAttachment(store, viewer, input)) }),
    attachmentDelete: ({ id }: ById) => succeeded(store, { entityId: store.attachments.remove(id).id }),
  };
}

export function commentMutations({ store, viewer, views }: Session): View {
  const bodyOf = ({ body }: CommentInput): string => {
    if (!body?.trim()) throw invalidArgument('body should not be empty.');
    return storedMarkdown(store, body);
  };
  return {
    ...sessionMutations({ store, viewer, views }),
    commentCreate({ input }: { input: CommentInput }) {
      const parent = input.parentId ? store.comments.get(input.parentId) : undefined;
      if (parent?.parentId)
        throw inputError('incorrect parent', 'Parent comment must be a top level comment.');
      const issueId = store.issue(input.issueId ?? parent?.issueId ?? '').id;
      const comment = store.comments.insert(
        { issueId, parentId: parent?.id ?? null, userId: viewer.id, body: bodyOf(input), editedAt: null },
        input.id,
      );
      announceComment(store, comment, { action: 'create', actor: viewer });
      hearComment(store, viewer, comment);
      return succeeded(store, { comment: views.comment(comment) });
    },
    // Anyone may edit any comment, so that a script can play a person who edits the plan.
    commentUpdate({ id, input }: ById & { input: CommentInput }) {
      const { body, updatedAt, editedAt } = store.comments.get(id);
      const comment = store.comments.update(id, { body: bodyOf(input), editedAt: store.now() });
      announceComment(store, comment, {
        action: 'update',
        actor: viewer,
        updatedFrom: { body, updatedAt, editedAt },
      });
      return succeeded(store, { comment: views.comment(comment) });
    },
    commentDelete({ id }: ById) {
      announceComment(store, store.comments.remove(id), { action: 'remove', actor: viewer });
      return succeeded(store, { entityId: id });
    },
  };
}
