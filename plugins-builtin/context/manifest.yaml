description: Keeps conversations and tool lists within the model's window, and reads AGENTS.md
requires: [models]
capabilities:
  # For AGENTS.md, which may be a link to another file of the workspace.
  - resource.read
  - service.use:secrets
  - service.use:scan
  # To tell built-in tools from the rest.
  - contribution.use:tools
  # For the command session compact.
  - service.use:sessions
hooks:
  context.summarising:
    kind: waterfall
    returns: [say]
    description: The start of a conversation is about to be summarised. Add to say, and the model gets a step with that first.
config:
  type: object
  properties:
    maxTokens:
      description: The most history to send, even if the model's window is larger or is not known.
      type: integer
      minimum: 1000
      default: 200000
    oldOutputTokens:
      description: How much tool output of earlier turns is sent before it is pruned.
      type: integer
      minimum: 0
      default: 30000
    toolBytes:
      description: How much of a request the tools' schemas may take. The rest are behind tool_search.
      type: integer
      minimum: 1000
      default: 5600
    pinnedTools:
      description: Tools that are never behind tool_search. A * at the end stands for any ending.
      type: array
      maxItems: 128
      items: { type: string }
      default: []
    agentsFileBytes:
      description: How much of AGENTS.md is read. With 0, it is not read.
      type: integer
      minimum: 0
      maximum: 1048576
      default: 32768
