description: Records what model calls cost, caps it, and stops turns that go round in circles.
capabilities:
  # For kernel trace, which shows what each call cost.
  - service.use:audit
  # Not under `requires`: with no cap, models work without a database.
  - service.use:db
  # To show sessions by name.
  - service.use:sessions
  # To notice an edit to its own section that the kernel has not taken up.
  - service.use:plugins
  - kernel.inspect
config:
  type: object
  # A misspelt cap must stop model calls, not leave them uncapped.
  additionalProperties: false
  properties:
    dailyUsd: { description: The most dollars for all calls in a day (UTC)., type: number, minimum: 0 }
    dailyTokens: { description: The same in tokens., type: integer, minimum: 0 }
    monthlyUsd:
      { description: The most dollars for all calls in a calendar month (UTC)., type: number, minimum: 0 }
    monthlyTokens: { description: The same in tokens., type: integer, minimum: 0 }
    userDailyUsd:
      { description: "The most dollars for each user in a day, the owner too.", type: number, minimum: 0 }
    userDailyTokens: { description: The same in tokens., type: integer, minimum: 0 }
    jobDailyUsd:
      { description: The most dollars for all runs of each job in a day., type: number, minimum: 0 }
    jobDailyTokens: { description: The same in tokens., type: integer, minimum: 0 }
    sessionUsd: { description: The most dollars for each session in its life., type: number, minimum: 0 }
    sessionTokens: { description: The same in tokens., type: integer, minimum: 0 }
    turnUsd:
      { description: The most dollars for each turn and all that it sets off., type: number, minimum: 0 }
    turnTokens: { description: The same in tokens., type: integer, minimum: 0 }
    users:
      description: Caps of single users, by names such as owner and user:ada.
      type: object
      default: {}
      maxProperties: 1000
      propertyNames: { pattern: "^(owner$|(user|job|plugin):.)" }
      additionalProperties:
        type: object
        additionalProperties: false
        properties:
          dailyUsd: { description: In place of userDailyUsd., type: number, minimum: 0 }
          dailyTokens: { description: In place of userDailyTokens., type: integer, minimum: 0 }
    defaultOutputTokens:
      description: Under a cap, the longest reply to ask for where no maxOutputTokens is set.
      type: integer
      minimum: 1
      default: 8192
    keepDays:
      description: How long usage is kept.
      type: integer
      # A month's cap needs the whole month.
      minimum: 31
      maximum: 36500
      default: 400
    loops:
      type: object
      default: {}
      additionalProperties: false
      properties:
        repeats:
          description: How often a tool call may be repeated with the same result and nothing new in between.
          type: integer
          minimum: 2
          default: 8
        failures:
          description: In how many steps in a row every tool call may fail.
          type: integer
          minimum: 2
          default: 16
        ignore:
          description: Tools whose calls count as neither, such as one that polls.
          type: array
          maxItems: 1000
          items: { type: string }
          default: []
