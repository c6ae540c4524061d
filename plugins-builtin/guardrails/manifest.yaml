description: The policy's presets, its profiles for unattended runs, and masking of what is sent to models
capabilities:
  - contribute:ruleSets
  - service.use:secrets
config:
  type: object
  properties:
    maskSecrets:
      description: Hide from models whatever looks like a key, a token or a password in a URL. Stored secrets always are.
      type: boolean
      default: true
    maskPersonalData:
      description: Also hide email addresses, and phone, card, bank account and US social security numbers.
      type: boolean
      default: false
