import { type Context, type HttpRequest, isRecord, KernelError } from "agent-kernel/sdk";
import { atMost } from "./fetch.ts";

const TIMEOUT_MS = 30_000;
const KEY_HINT = "The user can check web.apiKey in config.yaml.";

interface Settings {
  search?: keyof typeof BACK_ENDS;
  searchUrl?: string;
  apiKey?: string;
}

interface BackEnd {
  url?: string;
  needsKey?: boolean;
  /** Its `url` is relative to the back end's. */
  request(query: string, count: number, key: string): HttpRequest;
  results(answer: Record<string, unknown>): unknown;
  whenRefused: string;
}

const BACK_ENDS = {
  searxng: {
    request: (q) => ({ url: `search?${new URLSearchParams({ q, format: "json" })}` }),
    results: (answer) => answer.results,
    whenRefused: "SearXNG needs json among search.formats in its settings.yml.",
  },
  brave: {
    url: "https://api.search.brave.com",
    needsKey: true,
    request: (q, count, key) => ({
      url: `res/v1/web/search?${new URLSearchParams({ q, count: String(count), text_decorations: "false" })}`,
      headers: { accept: "application/json", "x-subscription-token": key },
    }),
    results: ({ web }) => (isRecord(web) ? web.results : []),
    whenRefused: KEY_HINT,
  },
  tavily: {
    url: "https://api.tavily.com",
    needsKey: true,
    request: (query, count, key) => ({
      url: "search",
      method: "POST",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify({ query, max_results: count }),
    }),
    results: (answer) => answer.results,
    whenRefused: KEY_HINT,
  },
} satisfies Record<string, BackEnd>;

export async function search(
  { query, count = 8 }: { query: string; count?: number },
  ctx: Context,
): Promise<string> {
  const { search: name, searchUrl, apiKey = "" } = ctx.config.getAll<Settings>();
  const backEnd: BackEnd | undefined = name && BACK_ENDS[name];
  const base = searchUrl ?? backEnd?.url;
  if (!backEnd) {
    throw new KernelError("UNAVAILABLE", "Web search has not been set up", {
      hint: "In config.yaml, the user can set web.search to searxng with web.searchUrl, or to brave or tavily with web.apiKey.",
    });
  }
  if (!base || (backEnd.needsKey && !apiKey)) {
    const key = base ? "web.apiKey" : "web.searchUrl";
    throw new KernelError("UNAVAILABLE", `Web search with ${name} needs ${key}`, {
      hint: `The user can run: kernel config set ${key} ${base ? "'${secret:NAME}'" : "URL"}`,
    });
  }
  const request = backEnd.request(query, count, apiKey);
  const url = new URL(request.url, base.replace(/(\/search)?\/?$/, "/")).href;
  // SearXNG answers a query that starts with !! by sending the asker, and the query, to another site.
  const { status, body } = await ctx.network.request({
    ...request,
    url,
    redirect: "error",
    timeoutMs: TIMEOUT_MS,
  });
  const text = new TextDecoder().decode(await atMost(8, body));
  if (status >= 400) {
    const hint = adviceOn(status, backEnd);
    throw new KernelError("NETWORK_FAILED", `${name} answered ${status}: ${oneLine(text, 300)}`, { hint });
  }
  const shown = resultsIn(text, backEnd, name as string)
    .slice(0, count)
    .map(({ title, url, content, description }, i) =>
      [`${i + 1}. ${oneLine(title, 200)}`, oneLine(url, 2000), oneLine(content ?? description, 600)]
        .filter(Boolean)
        .join("\n   "),
    );
  return shown.join("\n") || "[No results]";
}

function adviceOn(status: number, { whenRefused }: BackEnd): string {
  if (status === 429) return "Wait a while before the next search.";
  return status < 500 ? whenRefused : "Try again later.";
}

function resultsIn(text: string, backEnd: BackEnd, name: string): Record<string, unknown>[] {
  try {
    return (backEnd.results(JSON.parse(text)) as unknown[]).filter(isRecord);
  } catch {
    throw new KernelError("NETWORK_FAILED", `That is not an answer of ${name}: ${oneLine(text, 100)}`, {
      hint: "The user can check web.searchUrl in config.yaml.",
    });
  }
}

function oneLine(value: unknown, length: number): string {
  return String(value ?? "")
    .slice(0, length)
    .toWellFormed()
    .replace(/\s+/g, " ")
    .trim();
}
