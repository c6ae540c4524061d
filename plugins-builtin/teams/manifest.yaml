description: The tool delegate, teams of agents, and groups in which agents talk with you
requires: [agent]
capabilities:
  - service.use:db
  - service.use:queue
  - service.use:sessions
  # What is said in a group is the group's, and not that of whoever speaks.
  - origin.issue
config:
  type: object
  properties:
    maxDepth:
      description: How many sub-agents deep a task may be handed.
      type: integer
      minimum: 0
      maximum: 5
      default: 2
    maxWidth:
      description: How many sub-agents one stage may have. They run at once.
      type: integer
      minimum: 1
      maximum: 32
      default: 6
    maxSubAgents:
      description: How many sub-agents one turn may set off in all.
      type: integer
      minimum: 1
      default: 30
    defined:
      description: Teams by name. Each has one of parallel, sequential, stages and mixture.
      type: object
      default: {}
      additionalProperties:
        type: object
        additionalProperties: false
        properties:
          description: { description: What it is for., type: string }
          parallel:
            description: Members who work at once.
            type: array
            minItems: 1
            items: &member
              type: [string, object]
              additionalProperties: false
              properties:
                agent: { description: A text in the member's place is this., type: string }
                model: { description: In place of the agent's., type: string }
                task: { description: Its part of the team's task., type: string }
                tools: { description: The only ones that it has., type: array, items: { type: string } }
          sequential:
            description: Members who work in turn, each with what those before gave.
            type: array
            minItems: 1
            maxItems: 20
            items: *member
          stages:
            description: Lists of members. Each works at once, with what the stages before gave.
            type: array
            minItems: 1
            maxItems: 20
            items: { type: array, minItems: 1, items: *member }
          mixture:
            description: Models that each answer with no tools. The judge makes one answer of theirs.
            type: array
            minItems: 2
            items: { type: string }
          judge: { description: The model for that. By default the agent's., type: string }
    groups:
      description: Groups by name.
      type: object
      default: {}
      additionalProperties:
        type: object
        required: [agents]
        additionalProperties: false
        properties:
          agents:
            { description: Who is in it., type: array, minItems: 1, maxItems: 20, items: { type: string } }
          maxTurns:
            description: How often agents may speak after one message of yours.
            type: integer
            minimum: 1
            maximum: 100
            default: 6
