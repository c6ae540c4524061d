description: Full-text and vector search in the home's database, for sessions, memory and knowledge
requires: [db]
capabilities:
  # Not under `requires`: without it, searches go by keywords.
  - service.use:models
