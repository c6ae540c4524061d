import { definePlugin, type Entry, KernelError, type Session, userOf } from "agent-kernel/sdk";

interface Conversation {
  session: Session;
  messages: Entry[];
  isLocked: boolean;
}

export default definePlugin({
  // It is all forgotten when the plugin stops, which an idle one does after a minute.
  activate: () => new Map<string, Conversation>(),

  provides: {
    sessions({ state: conversations, origin }) {
      const user = userOf(origin);
      const own = (): Conversation[] =>
        [...conversations.values()].filter(({ session }) => session.user === user);

      function find(id: string): Conversation {
        const conversation = own().find(({ session }) => session.id === id);
        if (!conversation) throw new KernelError("NOT_FOUND", `There is no session ${id}`);
        return conversation;
      }

      return {
        async open({ name, agent = "main" } = {}) {
          const known = own().find(({ session }) => session.name === name);
          if (known) return known.session;
          const id = crypto.randomUUID();
          const session = { id, name: name ?? id, user, agent, createdAt: Date.now() };
          conversations.set(id, { session, messages: [], isLocked: false });
          return session;
        },
        find: async (name) =>
          own()
            .reverse()
            .find(({ session }) => (name ?? session.name) === session.name)?.session,
        list: async () =>
          own()
            .map(({ session }) => session)
            .reverse(),
        read: async (id) => find(id).messages,
        async lock(id) {
          if (find(id).isLocked) throw new KernelError("CONFLICT", "Another turn holds the session");
          find(id).isLocked = true;
          return { session: id, token: 1 };
        },
        async unlock({ session }) {
          find(session).isLocked = false;
        },
        async append({ session }, messages) {
          find(session).messages.push(...messages);
        },
        async rewind({ session }, length, entries = []) {
          find(session).messages.splice(length, Infinity, ...entries);
        },
        // It has no inbox, so its turns cannot be steered.
        post: async () => false,
        mail: async () => [],
        settle: async () => {},
        async end(id) {
          conversations.delete(find(id).session.id);
        },
      };
    },
  },
});
