description: The tool github, for pull requests, issues, labels and releases
capabilities:
  - github.read
  - github.write
  # The kernel adds the server that the owner names in the config.
  - network.fetch:api.github.com
  # To find the workspace's repository.
  - service.use:git
permissions:
  github.read:
    meaning: read {} on GitHub
  github.write:
    meaning: act in your name on GitHub with {}
config:
  type: object
  properties:
    token:
      description: Write ${secret:NAME} or ${VARIABLE}. With none, only public repositories can be read.
      type: string
    url:
      description: The API's address. That of GitHub Enterprise Server ends in /api/v3.
      type: string
      pattern: "^https?://"
