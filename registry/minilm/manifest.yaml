version: 1.0.0
description: Embeddings on this machine from all-MiniLM-L6-v2, so that searches go by meaning with no key
runtime: node
capabilities:
  - contribute:providers
  # For the model's 23 MB, once. The hub sends its files from hosts of its own.
  - network.fetch:huggingface.co
  - network.fetch:*.huggingface.co
  - network.fetch:*.hf.co
  - limit.memoryMb:768
  - limit.cpuSeconds:120
  - limit.callSeconds:900
limits: { memoryMb: 768, cpuSeconds: 120, callSeconds: 900 }
config:
  type: object
  properties:
    hub:
      description: The address of a mirror of the Hugging Face hub.
      type: string
      pattern: "^https?://"
      default: https://huggingface.co
