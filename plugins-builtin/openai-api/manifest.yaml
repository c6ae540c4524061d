description: The agent behind OpenAI's API, as /v1/chat/completions, /v1/responses and /v1/models
requires: [agent, sessions, db]
capabilities:
  - contribute:routes
  - service.use:agents
  # For an image that is given by its URL.
  - network.fetch
