// Every request describes these, so their words are few.
import { defineTool } from "agent-kernel/sdk";
import { edit, write } from "./change.ts";
import { glob, grep, list } from "./find.ts";
import { read } from "./read.ts";

const text = { type: "string" } as const;
const count = { type: "integer", minimum: 1 } as const;
const looking = { readOnly: true, labels: ["private"] };

export const TOOLS = [
  defineTool({
    name: "read",
    description: "Read a text file, image, PDF or DOCX. A line is shown as ANCHOR|text, as in 12#k3f|text.",
    ...looking,
    parameters: {
      type: "object",
      required: ["path"],
      properties: {
        path: { ...text, description: "Relative to the workspace, absolute, or MOUNT:path" },
        offset: { ...count, description: "The first line" },
        limit: { ...count, description: "How many lines" },
        plain: { type: "boolean", description: "No anchors" },
      },
    },
    execute: read,
  }),
  defineTool({
    name: "write",
    description: "Create or replace a file. Makes its folders.",
    parameters: { type: "object", required: ["path", "content"], properties: { path: text, content: text } },
    execute: write,
  }),
  defineTool({
    name: "edit",
    description:
      "Change a file. Each edit has newText and one of: oldText, which must occur once; replace, an anchor from read or grep (with through, a range); before or after, an anchor to insert at. All refer to the file as it is now. All apply, or none.",
    labels: ["private"],
    parameters: {
      type: "object",
      required: ["path", "edits"],
      properties: {
        path: text,
        edits: {
          type: "array",
          minItems: 1,
          maxItems: 1000,
          items: {
            type: "object",
            required: ["newText"],
            properties: {
              oldText: text,
              replace: text,
              through: text,
              before: text,
              after: text,
              newText: text,
            },
          },
        },
      },
    },
    execute: edit,
  }),
  defineTool({
    name: "grep",
    description: "Search the text of files for a regular expression. Gives anchors.",
    ...looking,
    parameters: {
      type: "object",
      required: ["pattern"],
      properties: {
        pattern: { ...text, minLength: 1, maxLength: 10_000 },
        path: text,
        glob: { ...text, description: "Only such files, as in *.ts" },
        context: { type: "integer", minimum: 0, maximum: 20, description: "Lines around each match" },
        literal: { type: "boolean" },
        ignoreCase: { type: "boolean" },
        ignored: { type: "boolean", description: "Also what git ignores" },
        limit: { ...count, maximum: 1000 },
      },
    },
    execute: grep,
  }),
  defineTool({
    name: "glob",
    description: "Find files by name, as in *.md or src/**/*.{js,ts}.",
    ...looking,
    parameters: {
      type: "object",
      required: ["pattern"],
      properties: { pattern: text, path: text, limit: { ...count, maximum: 5000 } },
    },
    execute: glob,
  }),
  defineTool({
    name: "list",
    description: "List a folder, with sizes.",
    ...looking,
    parameters: { type: "object", properties: { path: text, offset: count } },
    execute: list,
  }),
];
