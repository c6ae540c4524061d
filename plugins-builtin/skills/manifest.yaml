description: Finds skills, tells the model of them, loads one when it is needed, and keeps those that it drafts
# An agent may have skills of its own.
homeFolders: [skills, agents]
capabilities:
  - contribute:formats
  # To check a skill's requirements, to find a plugin's folder, and to read the owner's allowlist.
  - kernel.inspect
  - service.use:config
  - service.use:plugins
  - service.use:policy
  - service.use:market
  - service.use:asks
  # One of the owner's skills may be a link to a folder anywhere.
  - resource.read:/**
  - resource.materialize:/**
  # A prompt that starts with /name is judged as a call of the tool.
  - tool.call:skill
  - instructions.accept
  - service.use:agents
  # To draft a skill from a session.
  - skill.draft
  - service.use:sessions
  - service.use:models
  - service.use:queue
  - service.use:mask
  - service.use:secrets
permissions:
  skill.draft:
    meaning: draft a skill, which waits for your approval
  instructions.accept:
    meaning: give the model the instructions in {}
    caution: The scan has found something in that text
points:
  skills:
    description: Instructions that the model, or a person, loads when they are needed.
    open: true
    separator: ":"
    schema:
      type: object
      required: [name, description, folder]
      properties:
        name: { type: string, maxLength: 64, pattern: '^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.:-]*$' }
        description: { type: string, maxLength: 1024 }
        folder: &path { type: string, maxLength: 1024 }
        file: *path
        files: { type: array, maxItems: 100, items: *path }
        argumentHint: { type: string, maxLength: 200 }
        invokedBy: { type: array, items: { enum: [person, model] } }
        allowedTools: &words { type: array, maxItems: 200, items: { type: string, maxLength: 500 } }
        requires:
          type: object
          properties: { bins: *words, anyBins: *words, env: *words, config: *words, os: *words }
        broken: { type: string, maxLength: 2000 }
config:
  type: object
  properties:
    promptCharacters:
      description: How much of the system prompt the list of skills may take.
      type: integer
      minimum: 600
      default: 8000
    learnAfterSteps:
      description: After a turn with so many steps, a job has a model draft a skill from it. With 0, none does.
      type: integer
      minimum: 0
      default: 0
    unusedDays:
      description: How long a skill goes unused before kernel skill review proposes removing it.
      type: integer
      minimum: 1
      default: 90
