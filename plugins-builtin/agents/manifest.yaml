description: The agents in the home, each a folder, and the rules that say which one answers
homeFolders: [agents]
capabilities:
  - service.use:schemas
  # For a rule that goes by intent.
  - service.use:models
config:
  type: object
  properties:
    names:
      description: "What {{user}} is in a persona, by names such as owner and user:ada."
      type: object
      additionalProperties: { type: string, maxLength: 200 }
      default: {}
    routes:
      description: The first whose conditions all hold gives a new session its agent. With none, that is main.
      type: array
      maxItems: 200
      default: []
      items:
        type: object
        required: [agent]
        additionalProperties: false
        properties:
          agent: { description: Who answers., type: string }
          channel: { description: Where it was said. A * at the end stands for any ending., type: string }
          user: { description: "Who said it, or in which group, such as user:ada or group:*.", type: string }
          words:
            description: Words or phrases, of which the prompt has one.
            type: array
            items: { type: string, minLength: 1 }
          intent: { description: "What the prompt is about, which the light model judges.", type: string }
