description: /metrics for Prometheus, and traces for OpenTelemetry, of the turns, model calls and tools of a home
requires: [audit]
capabilities:
  - kernel.inspect
  - contribute:routes
  # The kernel adds the collector that the owner names in the config, a private one too.
  - network.fetch
config:
  type: object
  additionalProperties: false
  properties:
    tracesUrl:
      description: Where to send traces, as OTLP over HTTP, such as http://127.0.0.1:4318/v1/traces. Nowhere by default.
      type: string
      pattern: "^https?://"
    headers:
      description: More headers for that, such as a key.
      type: object
      additionalProperties: { type: string }
      default: {}
