description: The tool git, which reads, changes, fetches and pushes the workspace's repository, in the jail
requires: [jail]
capabilities:
  - git.read
  - git.write
  - git.push
  - process.exec:git
  - process.exec:/bin/sh
  - process.unconfined
  - resource.read
  - resource.write
  # To commit with no question. The jail keeps hooks and config read-only all the same.
  - resource.write:workspace/.git
  # A remote is judged as a request to its host. Then git reaches it by itself.
  - network.fetch
  - network.raw
  # For the owner's name and address.
  - resource.read:/**/.gitconfig
  - resource.read:/**/.config/git/config
  - environment.read:HOME
  - service.use:config
permissions:
  git.read:
    meaning: look at the repository with git {}
  git.write:
    meaning: change the repository with git {}
  git.push:
    meaning: push to {}
config:
  type: object
  properties:
    name:
      description: Who makes commits. By default the name in the repository's or your own git settings.
      type: string
    email:
      description: Their address, with the same default.
      type: string
    hosts:
      description: What to sign in with, by host, such as github.com.
      type: object
      default: {}
      additionalProperties:
        type: object
        required: [token]
        properties:
          token: { description: "Write ${secret:NAME} or ${VARIABLE}.", type: string }
          user: { description: The name that goes with it., type: string, default: x-access-token }
