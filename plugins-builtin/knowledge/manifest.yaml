description: Documents that the agent can search and cite, and a graph of entities and relations
requires: [db, search]
capabilities:
  # The owner may add any file. The tool is kept to what the tool read may open.
  - resource.read:/**
  - resource.search:/**
  - resource.materialize:/**
  - network.fetch
  - service.use:extract
  - service.use:secrets
