description: Finds skills, tells the model of them, and loads one when it is needed
homeFolders: [skills]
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
permissions:
  instructions.accept:
    meaning: give the model the instructions in {}
    caution: The scan has found something in them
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
