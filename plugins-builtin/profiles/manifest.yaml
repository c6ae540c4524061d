description: Profiles, each a home of its own, and backups of a home
requires: [plugins]
capabilities:
  - kernel.inspect
  - service.use:config
  - service.use:db
  - service.use:market
  - service.use:policy
  - service.use:schemas
  - service.use:asks
  - service.use:mask
  - service.use:secrets
