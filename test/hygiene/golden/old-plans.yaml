# The proposals are model-labelled. An entry reads: place, subtype, kind, tier.
archive: [plans]
files:
  README.md: |
    # Shop

    See [releasing](docs/releasing.md), [on call](docs/on-call.md) and [the search plan](plans/search.md).
  docs/releasing.md: |
    # Releasing

    Merge to main and wait for the checks, then tag the commit and watch the deploy reach every region.
  docs/on-call.md: |
    # On call

    Merge to main and wait for the checks, then tag the commit and watch the deploy reach every region.

    Answer a page within ten minutes.
  plans/cart.md: |
    # Plan: the cart

    - [x] Add up the prices
    - [x] Ship it
  plans/search.md: |
    # Plan: search

    - [x] Index
    - [x] Ship it
proposals:
  - path: plans/cart.md
    category: { class: stale, subtype: completed-plan }
    reason: Every task is done.
    exact_edit: { kind: move-to-archive }
  - path: plans/search.md
    category: { class: stale, subtype: completed-plan }
    reason: Every task is done.
    exact_edit: { kind: move-to-archive }
  - path: docs/on-call.md
    category: { class: bloat, subtype: duplicate }
    reason: docs/releasing.md says the same.
    exact_edit: { kind: remove-duplicate, anchor: { start_line: 3, end_line: 4 } }
  - path: README.md
    category: { class: bloat, subtype: verbose }
    reason: It could be shorter.
    instruction: Shorten it.
shortlist: [docs/on-call.md, docs/releasing.md, plans/cart.md, plans/search.md]
entries:
  - plans/cart.md completed-plan move-to-archive auto
  - docs/on-call.md:3-4 duplicate remove-duplicate auto
  - plans/search.md completed-plan move-to-archive confirm
rejected: [README.md]
cleaned:
  plans/cart.md: null
  archive/plans/cart.md: |
    # Plan: the cart

    - [x] Add up the prices
    - [x] Ship it
  docs/on-call.md: |
    # On call

    Answer a page within ten minutes.
