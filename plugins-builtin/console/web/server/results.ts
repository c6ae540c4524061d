// What the API gives, by path. Only the fields that are shown here are named.
import type {
  Agent,
  AuditEntry,
  JsonObject,
  JsonSchema,
  Message,
  ModelInfo,
  PluginInfo,
  Release,
  ResourceItem,
  Session,
  ToolInfo,
  WorkflowRun,
} from "agent-kernel/sdk";
import type { Figures } from "../../../../faces/figures.ts";
import type { StagedFile } from "../../chat.ts";

export type StoredMessage = Message & { position: number; time: string };
export type Fact = { id: string; text: string; file: string; by?: string; at?: string };
export type Task = {
  id: number;
  title: string;
  state: string;
  assignee: string;
  labels: string[];
  after: number[];
};
export type Sum = { calls: number; input: number; output: number; usd: number | null };

export interface Step {
  id: string;
  prompt?: string;
  tool?: string;
  approval?: string;
  if?: string;
  equals?: unknown;
  contains?: unknown;
  above?: unknown;
  below?: unknown;
  then?: Step[];
  else?: Step[];
  parallel?: (Step | Step[])[];
}

export interface Workflow {
  name: string;
  description?: string;
  error?: string;
  inputs?: Record<string, { description?: string; default?: unknown }>;
  steps?: Step[];
}

export interface Gateway {
  name: string;
  state: string;
  error?: string;
  people: { id: string; name: string; user: string; role: string }[];
  inbox: { waiting: number; aside: number };
  outbox: { waiting: number; aside: number; error?: string };
}

export interface Results {
  "agent/list": (Pick<Agent, "id" | "name" | "description" | "model"> & { error?: string })[];
  "agent/show": Agent;
  audit: AuditEntry[];
  "config/check": string[];
  "config/get": JsonObject | null;
  "config/schema": JsonSchema;
  "console/figures": Figures;
  "console/pages": { name: string; plugin: string; title: string }[];
  "console/speech": { isThere: boolean };
  "console/staged": StagedFile[];
  "cron/history": { job: string; dueAt: number; state: string; note?: string }[];
  "cron/list": {
    id: string;
    name: string;
    state: string;
    reason?: string;
    schedule?: string;
    zone: string;
    nextAt?: number;
    does?: string;
  }[];
  "desk/list": { items: ResourceItem[]; hasMore: boolean };
  "gateway/list": Gateway[];
  "knowledge/list": { source: string; documents: number }[];
  "knowledge/search": { passages: { citation: string; text: string }[]; notice?: string };
  "memory/list": Fact[];
  "memory/review": Fact[];
  "memory/search": Fact[];
  "model/list": { models: ModelInfo[]; warnings: string[] };
  "model/requests": { time: number; model: string; body: string }[];
  "openapi.json": {
    paths: Record<string, { post?: { requestBody?: { content: Record<string, { schema: JsonSchema }> } } }>;
  };
  "plugin/list": PluginInfo[];
  "plugin/search": { releases: Release[]; warnings: string[] };
  "secret/list": { name: string; hosts: string[] }[];
  "session/list": Session[];
  "session/search": { session: string; position: number; snippet: string; time: string }[];
  "session/show": { session: Session; messages: StoredMessage[]; before: number };
  "skill/drafts": { name: string; text: string; replaces: string[]; cautions: string[] }[];
  "skill/list": {
    name: string;
    description: string;
    state: string;
    plugin: string | null;
    reason: string | null;
  }[];
  "skill/show": { text?: string };
  "task/list": Task[];
  "token/list": { name: string; role: string; createdAt: number; expiresAt?: number }[];
  "tool/list": ToolInfo[];
  trace: {
    started: string;
    ending?: string;
    ms: number;
    usd: number;
    unpricedCalls: number;
    modelCalls: number;
    tokens: { input: number; output: number };
    files: { read: string[]; written: string[] };
    hosts: string[];
    entries: AuditEntry[];
  };
  usage: {
    since: string;
    rows: (Sum & { name: string | null })[];
    total: Sum;
    caps: { key: string; for?: string; unit: string; limit: number; used?: number }[];
  };
  "workflow/list": Workflow[];
  "workflow/runs": Omit<WorkflowRun, "steps">[];
  "workflow/show": WorkflowRun;
}
