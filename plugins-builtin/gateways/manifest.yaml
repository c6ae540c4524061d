description: Lets people talk to the agent from chat apps, and loses no message. Each app's adapter is a plugin
requires: [db]
# Each person's or group's workspace.
homeFolders: [people]
capabilities:
  - contribute:routes
  - contribute:checks
  - message.reply
  - message.send
  # A message is acted on for whoever sent it.
  - origin.issue
  # The files that are sent, as far as their sender may read them.
  - resource.read:/**
  - kernel.inspect
  - service.use:agent
  - service.use:asks
  - service.use:commands
  - service.use:config
  - service.use:models
  - service.use:plugins
  - service.use:schemas
  - service.use:secrets
  - service.use:sessions
  # For voice notes, if some plugin provides it.
  - service.use:speech
permissions:
  message.reply:
    meaning: send messages to the chat {}, where it was asked
    roles: [member, visitor]
  message.send:
    meaning: send messages to the chat {}
    caution: Somebody else may read them
hooks:
  message.received:
    kind: waterfall
    returns: [text]
    description: A message from someone known is about to be acted on. Return it with another text, or with isIgnored.
  message.sending:
    kind: waterfall
    returns: [text]
    description: A message or a draft is about to go out. Return it with another text, or with none to hold it back.
  message.sent:
    kind: notify
    description: A platform has taken a message, or one part of a long one.
  gateway.unpaired:
    kind: notify
    description: A user has been unpaired.
points:
  gateways:
    description: Chat platforms. An adapter says who has written, so it can speak for anyone who is paired through it.
    risk: It can speak as anyone who is paired through it
    separator: "-"
    schema:
      type: object
      required: [dialect, maxLength]
      properties:
        fullName: { type: string, pattern: "^[a-z][a-z0-9-]{0,63}$" }
        dialect: { enum: [markdown, markdown-no-images, html, html-br, slack, whatsapp, plain] }
        maxLength: { type: integer, minimum: 100, maximum: 1000000 }
        help: { type: string, maxLength: 4000 }
        settings:
          type: array
          maxItems: 20
          items:
            type: object
            required: [key, title]
            properties:
              key: { type: string, pattern: "^[A-Za-z]\\w{0,40}$" }
              title: { type: string, maxLength: 200 }
config:
  type: object
  properties:
    allow:
      description: Who is let in with no pairing. The first entry that fits decides.
      type: array
      maxItems: 1000
      default: []
      items:
        type: object
        required: [who]
        additionalProperties: false
        properties:
          who:
            description: Such as telegram:12345. With slack:* it is everyone there but bots, and never as the owner.
            type: string
            pattern: "^[a-z][a-z0-9-]*:.+$"
          role: { description: How far they are trusted., enum: [owner, member, visitor], default: visitor }
          user: { description: Whose sessions and memory they have. By default their own., type: string }
          zone: { description: Their time zone. By default this machine's., type: string }
          workspace: { description: Their folder. By default one of their own., type: string }
    home:
      description: Your home chat, as gateway:chat. By default the private one that you wrote in last.
      type: string
    openGroups:
      description: The groups, as gateway:chat, in which the agent answers with no mention.
      type: array
      items: { type: string }
      default: []
    groupRole:
      description: The most that anyone may do in a group, you too.
      enum: [member, visitor]
      default: member
    messagesPerMinute:
      description: For each person but you. More wait a minute, and past ten times as many in an hour they are refused.
      type: integer
      minimum: 1
      default: 30
    concurrency:
      description: How many conversations of one gateway have a turn at once.
      type: integer
      minimum: 1
      maximum: 200
      default: 16
    draftSeconds:
      description: How often a reply that is being written is shown. With 0, only when it is whole.
      type: number
      minimum: 0
      default: 2
