description: The tool todo, and a task board with the tool task and kernel task
requires: [db]
capabilities:
  # Not under `requires`: without it, what the model stores is not scanned.
  - service.use:scan
