import type { SandboxInfo } from '../info.ts';

export interface NewIssue {
  title: string;
  description?: string;
  priority?: number;
  /** By name. A label or a project that does not exist yet is created. */
  labels?: string[];
  project?: string;
  /** A team's key. */
  team?: string;
  status?: string;
  /** The parent's UUID or key. */
  parent?: string;
}

export interface Issue {
  id: string;
  key: string;
  url: string;
}

export interface Comment {
  id: string;
  body: string;
  createdAt: string;
  editedAt: string | null;
  parentId: string | null;
  user: { id: string; name: string };
}

export interface Attachment {
  id: string;
  url: string;
  title: string;
  subtitle: string | null;
  metadata: Record<string, unknown>;
}

type Named = { id: string; name: string };
type Team = { id: string; states: Page<Named & { position: number }> };
type Page<T> = { nodes: T[]; pageInfo: { hasNextPage: boolean; endCursor: string | null } };

const ISSUE = 'id key: identifier url';
const COMMENT = 'id body createdAt editedAt parentId user { id name }';

/** Wherever a method takes `issue`, that is its UUID or its key. Lists run oldest first. */
export class PersonInLinear {
  readonly #access: SandboxInfo['linear'];

  constructor(access: SandboxInfo['linear']) {
    this.#access = access;
  }

  async graphql<T>(query: string, variables: object = {}): Promise<T> {
    const response = await fetch(this.#access.url, {
      method: 'POST',
      headers: { authorization: this.#access.humanToken, 'content-type': 'application/json' },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = (await response.json()) as { data: T; errors?: unknown };
    if (errors || !response.ok) throw new Error(`Linear refused the person: ${JSON.stringify(errors)}`);
    return data;
  }

  async createIssue({ labels = [], project, team, status, parent, ...fields }: NewIssue): Promise<Issue> {
    const teamId = team ? (await this.#team(team)).id : this.#access.teamId;
    const labelIds = [];
    for (const label of labels) labelIds.push(await this.#labelId(label));
    const projectId = project && (await this.#projectId(project, teamId));
    const stateId = status && (await this.#stateId(teamId, status));
    return this.#create(
      'issue',
      { ...fields, teamId, labelIds, projectId, stateId, parentId: parent },
      ISSUE,
    );
  }

  /** A team with the same statuses as ENG. */
  async createTeam(key: string): Promise<void> {
    await this.graphql(
      `mutation ($key: String!, $from: String) {
        teamCreate(input: { key: $key, name: $key }, copySettingsFromTeamId: $from) { success }
      }`,
      { key, from: this.#access.teamId },
    );
  }

  /** The same verbs for another account, such as the app's. */
  as(token: string): PersonInLinear {
    return new PersonInLinear({ ...this.#access, humanToken: token });
  }

  /** The names of a team's statuses, in the board's order. */
  async teamStatuses(team = this.#access.teamId): Promise<string[]> {
    const { nodes } = (await this.#team(team)).states;
    return nodes.sort((a, b) => a.position - b.position).map(({ name }) => name);
  }

  async addStatus(name: string, type = 'started', team = this.#access.teamId): Promise<void> {
    await this.#create(
      'workflowState',
      { name, type, teamId: (await this.#team(team)).id, color: '#95a2b3' },
      'id',
    );
  }

  async status(issue: string): Promise<string> {
    return (await this.#read<{ state: Named }>(issue, 'state { name }')).state.name;
  }

  /** Every status that the issue has been in. */
  async statuses(issue: string): Promise<string[]> {
    const spans = await this.#all<{ state: Named }>(issue, 'stateHistory', 'state { name }');
    return spans.map(({ state }) => state.name);
  }

  async move(issue: string, status: string): Promise<void> {
    const { team } = await this.#read<{ team: Named }>(issue, 'team { id }');
    await this.update(issue, { stateId: await this.#stateId(team.id, status) });
  }

  /** Takes the fields of Linear's `IssueUpdateInput`. */
  async update(issue: string, input: object): Promise<void> {
    await this.graphql(
      'mutation ($issue: String!, $input: IssueUpdateInput!) { issueUpdate(id: $issue, input: $input) { success } }',
      { issue, input },
    );
  }

  async addLabel(issue: string, label: string): Promise<void> {
    await this.update(issue, { addedLabelIds: [await this.#labelId(label)] });
  }

  async removeLabel(issue: string, label: string): Promise<void> {
    await this.update(issue, { removedLabelIds: [await this.#labelId(label)] });
  }

  async labels(issue: string): Promise<string[]> {
    return (await this.#all<Named>(issue, 'labels', 'name')).map(({ name }) => name);
  }

  /** In the order in which the parent shows them. */
  async children(issue: string): Promise<Issue[]> {
    const all = await this.#all<Issue & { order: number }>(
      issue,
      'children',
      `${ISSUE} order: subIssueSortOrder`,
    );
    return all.sort((a, b) => a.order - b.order).map(({ id, key, url }) => ({ id, key, url }));
  }

  async addBlocker(issue: string, blocker: string): Promise<void> {
    await this.#create('issueRelation', { issueId: blocker, relatedIssueId: issue, type: 'blocks' }, 'id');
  }

  comments(issue: string): Promise<Comment[]> {
    return this.#all(issue, 'comments', COMMENT);
  }

  comment(issue: string, body: string): Promise<Comment> {
    return this.#create('comment', { issueId: issue, body }, COMMENT);
  }

  /** `parentId` is the comment that begins the thread. */
  reply(parentId: string, body: string): Promise<Comment> {
    return this.#create('comment', { parentId, body }, COMMENT);
  }

  async editComment(id: string, body: string): Promise<void> {
    await this.graphql(
      'mutation ($id: String!, $body: String) { commentUpdate(id: $id, input: { body: $body }) { success } }',
      { id, body },
    );
  }

  async deleteComment(id: string): Promise<void> {
    await this.graphql('mutation ($id: String!) { commentDelete(id: $id) { success } }', { id });
  }

  /** Returns the URL that links to the file. */
  async upload(filename: string, contentType: string, bytes: Buffer): Promise<string> {
    const { fileUpload } = await this.graphql<{
      fileUpload: { uploadFile: Record<'uploadUrl' | 'assetUrl', string> };
    }>(
      `mutation ($filename: String!, $contentType: String!, $size: Int!) {
        fileUpload(filename: $filename, contentType: $contentType, size: $size) { uploadFile { uploadUrl assetUrl } }
      }`,
      { filename, contentType, size: bytes.length },
    );
    const response = await fetch(fileUpload.uploadFile.uploadUrl, { method: 'PUT', body: bytes });
    if (!response.ok) throw new Error(`Linear refused the person's file: ${await response.text()}`);
    return fileUpload.uploadFile.assetUrl;
  }

  attachments(issue: string): Promise<Attachment[]> {
    return this.#all(issue, 'attachments', 'id url title subtitle metadata');
  }

  async #read<T>(id: string, fields: string): Promise<T> {
    return (await this.graphql<{ issue: T }>(`query ($id: String!) { issue(id: $id) { ${fields} } }`, { id }))
      .issue;
  }

  async #all<T>(issue: string, list: string, fields: string, after: string | null = null): Promise<T[]> {
    const { page } = await this.#read<{ page: Page<T> }>(
      issue,
      `page: ${list}(after: ${JSON.stringify(after)}) { nodes { ${fields} } pageInfo { hasNextPage endCursor } }`,
    );
    const { hasNextPage, endCursor } = page.pageInfo;
    const older = hasNextPage ? await this.#all<T>(issue, list, fields, endCursor) : [];
    return [...older, ...page.nodes.reverse()];
  }

  async #create<T>(entity: string, input: object, fields: string): Promise<T> {
    const inputType = `${entity.charAt(0).toUpperCase()}${entity.slice(1)}CreateInput`;
    const { result } = await this.graphql<{ result: { created: T } }>(
      `mutation ($input: ${inputType}!) { result: ${entity}Create(input: $input) { created: ${entity} { ${fields} } } }`,
      { input },
    );
    return result.created;
  }

  async #team(id: string): Promise<Team> {
    const query =
      'query ($id: String!) { team(id: $id) { id states(first: 250) { nodes { id name position } } } }';
    return (await this.graphql<{ team: Team }>(query, { id })).team;
  }

  async #stateId(teamId: string, status: string): Promise<string> {
    const { nodes } = (await this.#team(teamId)).states;
    const state = nodes.find(({ name }) => name === status);
    if (!state)
      throw new Error(
        `The team has no status "${status}", only ${nodes.map(({ name }) => name).join(', ')}.`,
      );
    return state.id;
  }

  #labelId(name: string): Promise<string> {
    return this.#findOrCreate('issueLabel', { name });
  }

  #projectId(name: string, teamId: string): Promise<string> {
    return this.#findOrCreate('project', { name, teamIds: [teamId] });
  }

  async #findOrCreate(entity: string, input: { name: string; teamIds?: string[] }): Promise<string> {
    const { page } = await this.graphql<{ page: Page<Named> }>(
      `query ($name: String) { page: ${entity}s(filter: { name: { eqIgnoreCase: $name } }) { nodes { id } } }`,
      { name: input.name },
    );
    return (page.nodes[0] ?? (await this.#create<Named>(entity, input, 'id'))).id;
  }
}
