# The proposals are model-labelled. An entry reads: place, subtype, kind, tier.
files:
  package.json: '{ "scripts": { "test": "node --test" } }'
  README.md: |
    # Shop

    Start with [the guide](docs/install.md#requirements).
    Then read [how to test](docs/testing.md#running).
  AGENTS.md: |
    # Notes for agents

    Run `npm run lint:all` before each commit.
  docs/setup.md: |
    # Installing

    ## Requirements

    Node 20.
  docs/testing.md: |
    # Testing

    ## Running the tests

    Run `npm run check`, and wait until it has printed its summary of the whole suite.
proposals:
  - path: README.md
    category: { class: stale, subtype: broken-reference }
    reason: The guide is now docs/setup.md.
    exact_edit:
      kind: replace-link
      anchor: { start_line: 3, end_line: 3 }
      text: Start with [the guide](docs/setup.md#requirements).
  - path: README.md
    category: { class: stale, subtype: broken-reference }
    reason: The heading was renamed.
    exact_edit:
      kind: replace-link
      anchor: { start_line: 4, end_line: 4 }
      text: docs/testing.md#running-the-tests
  - path: docs/testing.md
    category: { class: stale, subtype: broken-reference }
    reason: The script is now `test`.
    exact_edit:
      kind: replace-text
      anchor: { start_line: 5, end_line: 5 }
      text: Run `npm test`.
  - path: AGENTS.md
    category: { class: stale, subtype: broken-reference }
    reason: There is no lint script.
    exact_edit: { kind: delete-range, anchor: { start_line: 2, end_line: 3 } }
shortlist: [AGENTS.md, README.md, docs/setup.md, docs/testing.md]
entries:
  - AGENTS.md:2-3 broken-reference delete-range confirm
  - docs/testing.md:5 broken-reference replace-text confirm
  - README.md:4 broken-reference replace-link auto
  - README.md:3 broken-reference replace-link auto
rejected: []
cleaned:
  README.md: |
    # Shop

    Start with [the guide](docs/setup.md#requirements).
    Then read [how to test](docs/testing.md#running-the-tests).
