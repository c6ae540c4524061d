import type { FromSchema } from "agent-kernel/sdk";

const text = { type: "string" } as const;
const texts = { type: "array", maxItems: 100, items: text } as const;

export const INPUT = {
  type: "object",
  properties: {
    repo: { ...text, description: "OWNER/NAME. By default the workspace's origin" },
    number: { type: "integer", minimum: 1 },
    title: text,
    body: { ...text, maxLength: 65_536 },
    state: { enum: ["open", "closed", "all"] },
    labels: texts,
    assignees: texts,
    head: { ...text, description: "The branch with the changes" },
    base: { ...text, description: "The branch to merge into, or to release" },
    draft: { type: "boolean" },
    event: { enum: ["APPROVE", "REQUEST_CHANGES", "COMMENT"] },
    method: { enum: ["merge", "squash", "rebase"] },
    name: { ...text, description: "Of a label" },
    color: { ...text, pattern: "^[0-9a-fA-F]{6}$" },
    tag: text,
    page: { type: "integer", minimum: 1 },
  },
} as const;

export type Input = FromSchema<typeof INPUT>;

export interface Action {
  /** The method, and the path under the repository. `{key}` stands for that input. */
  route: string;
  needs?: (keyof Input)[];
  /** The query of a GET, or else the body. */
  sends?(input: Input): object;
  /** Paths of lists that belong with the result. */
  also?: string[];
  accept?: string;
}

const paged = ({ page }: Input): object => ({ page, per_page: 30 });

export const ACTIONS: Record<string, Action> = {
  pr_list: {
    route: "GET pulls",
    sends: (input) => ({ ...paged(input), state: input.state, base: input.base }),
  },
  pr_get: {
    route: "GET pulls/{number}",
    needs: ["number"],
    also: ["issues/{number}/comments", "pulls/{number}/reviews", "pulls/{number}/comments"],
  },
  pr_diff: { route: "GET pulls/{number}", needs: ["number"], accept: "application/vnd.github.diff" },
  pr_create: {
    route: "POST pulls",
    needs: ["title", "head", "base"],
    sends: ({ title, body, head, base, draft }) => ({ title, body, head, base, draft }),
  },
  pr_review: {
    route: "POST pulls/{number}/reviews",
    needs: ["number", "event"],
    sends: ({ event, body }) => ({ event, body }),
  },
  pr_merge: {
    route: "PUT pulls/{number}/merge",
    needs: ["number"],
    sends: ({ method }) => ({ merge_method: method }),
  },
  issue_list: {
    route: "GET issues",
    sends: (input) => ({ ...paged(input), state: input.state, labels: input.labels?.join(",") }),
  },
  issue_get: { route: "GET issues/{number}", needs: ["number"], also: ["issues/{number}/comments"] },
  issue_create: {
    route: "POST issues",
    needs: ["title"],
    sends: ({ title, body, labels, assignees }) => ({ title, body, labels, assignees }),
  },
  issue_update: {
    route: "PATCH issues/{number}",
    needs: ["number"],
    sends: ({ title, body, state, assignees }) => ({ title, body, state, assignees }),
  },
  issue_comment: {
    route: "POST issues/{number}/comments",
    needs: ["number", "body"],
    sends: ({ body }) => ({ body }),
  },
  label_list: { route: "GET labels", sends: paged },
  label_create: {
    route: "POST labels",
    needs: ["name"],
    sends: ({ name, color, body }) => ({ name, color, description: body }),
  },
  label_add: {
    route: "POST issues/{number}/labels",
    needs: ["number", "labels"],
    sends: ({ labels }) => ({ labels }),
  },
  label_remove: { route: "DELETE issues/{number}/labels/{name}", needs: ["number", "name"] },
  release_list: { route: "GET releases", sends: paged },
  release_get: { route: "GET releases/tags/{tag}", needs: ["tag"] },
  release_create: {
    route: "POST releases",
    needs: ["tag"],
    sends: ({ tag, title, body, base, draft }) => ({
      tag_name: tag,
      name: title,
      body,
      target_commitish: base,
      draft,
    }),
  },
};
