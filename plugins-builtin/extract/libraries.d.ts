declare module "@joplin/turndown-plugin-gfm" {
  export const gfm: import("turndown").Plugin;
}

declare module "html-encoding-sniffer" {
  export default function sniffEncoding(
    bytes: Uint8Array,
    options: { xml?: boolean; transportLayerEncodingLabel?: string; defaultEncoding?: string },
  ): string;
}
