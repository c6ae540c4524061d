description: The tool code, which runs a script that calls other tools
requires: [tools, scripts]
capabilities:
  - tool.call
  # To keep to the limits of the turn that runs the script.
  - service.use:agent
