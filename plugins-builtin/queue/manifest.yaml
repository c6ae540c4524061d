description: Jobs that survive a crash, with retries, delays, order within a key, and dead letters
requires: [db]
capabilities:
  # A job acts for whoever added it.
  - origin.issue
  - service.use:queue
  - service.use:secrets
points:
  jobs:
    description: Handlers of work that their plugin has queued.
    schema:
      type: object
      properties:
        timeoutSeconds: { type: number, exclusiveMinimum: 0, maximum: 86400 }
config:
  type: object
  properties:
    concurrency:
      description: How many jobs one process runs at a time.
      type: integer
      minimum: 1
      maximum: 64
      default: 4
    firstWaitSeconds:
      description: The wait after a job's first failure. It doubles each time, up to an hour.
      type: number
      minimum: 0
      default: 2
