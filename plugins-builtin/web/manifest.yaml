description: The tools web_fetch and web_search
requires: [extract]
capabilities:
  - network.fetch
  # Named, so that a search is not taken for a new destination. The kernel adds the server in the config.
  - network.fetch:api.search.brave.com
  - network.fetch:api.tavily.com
config:
  type: object
  properties:
    search:
      description: Who answers web_search.
      enum: [searxng, brave, tavily]
    searchUrl:
      description: The address of your SearXNG, or another for Brave or Tavily.
      type: string
      pattern: "^https?://"
    apiKey:
      description: For Brave or Tavily. Write ${secret:NAME} or ${VARIABLE}.
      type: string
