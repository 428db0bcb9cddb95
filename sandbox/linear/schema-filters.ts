const equality = (type: string): string => `eq: ${type} neq: ${type} in: [${type}!] nin: [${type}!]`;
const order = (type: string): string => `${equality(type)} lt: ${type} lte: ${type} gt: ${type} gte: ${type}`;
const TEXT = `
  ${equality('String')} eqIgnoreCase: String neqIgnoreCase: String
  contains: String containsIgnoreCase: String notContains: String notContainsIgnoreCase: String
  startsWith: String notStartsWith: String endsWith: String notEndsWith: String`;

const FIELDS = {
  User: `id: IDComparator name: StringComparator email: StringComparator
    app: BooleanComparator isMe: BooleanComparator`,
  Team: 'id: IDComparator key: StringComparator name: StringComparator',
  Project: 'id: IDComparator name: StringComparator',
  WorkflowState: 'id: IDComparator name: StringComparator type: StringComparator team: TeamFilter',
  IssueLabel: 'id: IDComparator name: StringComparator team: NullableTeamFilter',
  Attachment:
    'id: IDComparator url: StringComparator title: StringComparator subtitle: NullableStringComparator',
  Comment: `id: IDComparator body: StringComparator issue: NullableIssueFilter user: UserFilter
    parent: NullableCommentFilter`,
  Issue: `id: IssueIDComparator number: NumberComparator title: StringComparator
    description: NullableStringComparator priority: NullableNumberComparator
    team: TeamFilter state: WorkflowStateFilter project: NullableProjectFilter parent: NullableIssueFilter
    assignee: NullableUserFilter creator: NullableUserFilter labels: IssueLabelCollectionFilter
    attachments: AttachmentCollectionFilter comments: CommentCollectionFilter
    delegate: NullableUserFilter children: IssueCollectionFilter`,
};
type Filtered = keyof typeof FIELDS;

const filter = (name: string, fields: string): string =>
  `input ${name} { ${fields} createdAt: DateComparator updatedAt: DateComparator and: [${name}!] or: [${name}!] }`;
const plain = (type: Filtered): string => filter(`${type}Filter`, FIELDS[type]);
const nullable = (type: Filtered): string => filter(`Nullable${type}Filter`, `${FIELDS[type]} null: Boolean`);
const collection = (type: Filtered): string =>
  filter(
    `${type}CollectionFilter`,
    `${FIELDS[type]} some: ${type}Filter every: ${type}Filter length: NumberComparator`,
  );

export const FILTERS = `
  input IDComparator { ${equality('ID')} }
  input IssueIDComparator { ${equality('ID')} }
  input BooleanComparator { eq: Boolean neq: Boolean }
  input NumberComparator { ${order('Float')} }
  input NullableNumberComparator { ${order('Float')} null: Boolean }
  input DateComparator { ${order('DateTimeOrDuration')} }
  input StringComparator { ${TEXT} }
  input NullableStringComparator { ${TEXT} null: Boolean }
  ${(Object.keys(FIELDS) as Filtered[]).map(plain).join('\n')}
  ${(['User', 'Team', 'Project', 'Issue', 'Comment'] as const).map(nullable).join('\n')}
  ${(['IssueLabel', 'Attachment', 'Comment', 'Issue'] as const).map(collection).join('\n')}
`;
