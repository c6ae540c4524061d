description: The owner's commands for plugins, config, mounts, secrets, logs and the policy
requires: [plugins, config, secrets, policy, audit]
capabilities:
  - kernel.inspect
  - service.use:asks
  - service.use:market
  # To suggest a call after an install.
  - contribution.use:tools
  # To warn of a mount with no folder behind it.
  - resource.read:**
points:
  checks:
    description: What kernel doctor and kernel security audit look at.
