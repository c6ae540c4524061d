description: Offers the tools to other agents over MCP, on standard input and output and at /mcp
requires: [tools]
capabilities:
  - tool.call
  - contribute:routes
  # To take up plugins as they change.
  - service.use:plugins
  - kernel.inspect
config:
  type: object
  additionalProperties: false
  properties:
    tools:
      description: The tools to offer. A * at the end stands for any ending.
      type: array
      items: { type: string }
      default: ["*"]
