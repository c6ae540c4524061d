description: Keeps conversations, each an append-only log that belongs to one user and one agent, and searches them.
requires: [db]
capabilities:
  # None is under `requires`: sessions are kept without them.
  - service.use:search
  - service.use:queue
  - service.use:models
  - service.use:mask
  - service.use:secrets
hooks:
  session.started:
    kind: notify
    description: A session was made.
  session.ended:
    kind: notify
    description: A session was closed for good.
  session.deleted:
    kind: notify
    description: A session was deleted. Delete what you keep for it.
