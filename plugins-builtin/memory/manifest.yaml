description: What the agent knows of each user, in Markdown files that you can edit
# An agent other than main keeps its memory in its own folder.
homeFolders: [memory, agents]
capabilities:
  # None is under `requires`: without them, what is in the files is still recalled.
  - service.use:db
  - service.use:search
  - service.use:queue
  - service.use:models
  - service.use:agents
  - service.use:scan
  - service.use:mask
  - service.use:secrets
  - deadline.pause
config:
  type: object
  properties:
    recallTokens:
      description: How much of the facts and the journal is sent with each prompt. With 0, none is.
      type: integer
      minimum: 0
      default: 1000
    profileCharacters:
      description: How much of the profile is in the system prompt. Past this, it is consolidated.
      type: integer
      minimum: 100
      default: 4000
    factsCharacters:
      description: The size past which the facts are consolidated.
      type: integer
      minimum: 100
      default: 40000
    journalCharacters:
      description: The same for one day's journal.
      type: integer
      minimum: 100
      default: 8000
    nudge:
      description: Tell the model to save what matters before a conversation is summarised.
      type: boolean
      default: true
