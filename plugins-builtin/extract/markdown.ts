import { gfm } from "@joplin/turndown-plugin-gfm";
import { Readability } from "@mozilla/readability";
import { KernelError } from "agent-kernel/sdk";
import { parseHTML } from "linkedom";
import Turndown from "turndown";

/** Less than this, and what was taken for the article is rather a part of a list or a short page. */
const MIN_ARTICLE_CHARACTERS = 500;
/** Browsers stop at 512 too. Finding the article takes time in the square of the depth. */
const MAX_DEPTH = 512;
const UNSEEN = ["head", "title", "script", "style", "noscript", "template", "iframe", "svg"];

/** A page's main text without its menus, or all of a page that has none. */
export function articleIn(html: string, url?: string): string {
  const { document } = parseHTML(html);
  assertShallow(document);
  const title = document.querySelector("title")?.textContent?.trim();
  const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href;
  // Without these tags, which HTML lets a page leave out, linkedom has no body to give.
  const article =
    document.querySelector("html > body") && new Readability(document, { keepClasses: true }).parse();
  const isWhole = !article?.content || (article.length ?? 0) < MIN_ARTICLE_CHARACTERS;
  const text = markdownOf(isWhole ? html : (article.content as string), base);
  return title && text && !text.startsWith("# ") ? `# ${title}\n\n${text}` : text;
}

interface Parent {
  children: Iterable<Parent>;
}

function assertShallow(document: Parent): void {
  let level = [document];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH)
      throw new KernelError("LIMIT_EXCEEDED", `The page nests over ${MAX_DEPTH} elements deep`);
    level = level.flatMap(({ children }) => [...children]);
  }
}

export function markdownOf(html: string, base?: string): string {
  const turndown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  const linked = (text: string, address: string | null): string => {
    const url = address && !address.startsWith("#") && URL.parse(address, base);
    return text && url && /^(https?|mailto):$/.test(url.protocol) ? `[${text}](${url.href})` : text;
  };
  return turndown
    .use([gfm, withoutRecounting])
    .addRule("link", {
      filter: "a",
      replacement: (text, node) => linked(text.trim(), node.getAttribute("href")),
    })
    .addRule("image", {
      filter: "img",
      replacement: (_, node) => (node.getAttribute("alt") ? `[Image: ${node.getAttribute("alt")}]` : ""),
    })
    .addRule("unseen", {
      filter: (node) => UNSEEN.includes(node.nodeName.toLowerCase()) || node.hasAttribute("hidden"),
      replacement: () => "",
    })
    .turndown(html);
}

/** Left to themselves, the rules take time in the square of a table's rows and columns, and of a list's items. */
function withoutRecounting(turndown: Turndown): void {
  turndown
    .addRule("frozen collections", {
      // They read the DOM's live collections in their loops, and `rows` searches the table anew each time. A
      // filter is the only code of ours that meets an element before its children are converted.
      filter(node) {
        if (node.nodeName === "TABLE")
          Object.defineProperty(node, "rows", { value: Array.from(node.getElementsByTagName("tr")) });
        if (node.nodeName === "OL")
          Object.defineProperty(node, "children", { value: Array.from(node.children) });
        return false;
      },
    })
    .addRule("later heading row", {
      // gfm would go through the whole table for a divider under each, where Markdown has only one.
      filter: (node) =>
        node.nodeName === "TR" && node.parentNode?.nodeName === "THEAD" && !!node.previousElementSibling,
      replacement: (cells) => `\n${cells}`,
    });
}
