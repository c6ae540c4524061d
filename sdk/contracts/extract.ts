declare module "../core/wiring.ts" {
  interface Services {
    extract: ExtractService;
  }
}

/** Bytes that may hold text, and what is known of them. */
export interface Extractable {
  bytes: Uint8Array;
  /** A `Content-Type` header, with its charset. PDF and DOCX are known by their bytes. */
  contentType?: string;
  /** What a page's relative links start from. */
  url?: string;
}

/** Turns documents into text that a model can read. */
export interface ExtractService {
  /**
   * A web page or a DOCX as Markdown, a PDF page by page, and other text as it is. Throws `INVALID_INPUT` for
   * anything else, and `LIMIT_EXCEEDED` past 32 MB, 30 s or 1 GB of memory.
   */
  text(document: Extractable): Promise<string>;
}
