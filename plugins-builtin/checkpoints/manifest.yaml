description: Keeps the workspace's files as they were before each turn, for undo and kernel checkpoint
requires: [db]
capabilities:
  - checkpoints.use
  - process.exec:git
  - resource.read
  - resource.search
  - resource.write
  # A large workspace takes longer than a tap may.
  - deadline.pause
  - environment.read:PATH
  - service.use:config
  - service.use:secrets
permissions:
  checkpoints.use:
    meaning: see and restore the earlier states of a workspace
config:
  type: object
  properties:
    days:
      description: How long a checkpoint is kept.
      type: integer
      minimum: 1
      default: 14
    maxFiles:
      description: A workspace with more files than this, besides those that git ignores, gets no checkpoints.
      type: integer
      minimum: 1
      maximum: 99999
      default: 50000
