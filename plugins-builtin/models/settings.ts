import type { JsonObject, ModelRole, ModelTraits, Tuning } from "agent-kernel/sdk";

/** What can be said of all of a provider's models, and again of one. */
export interface ModelEntry extends ModelTraits, Tuning {
  fallbacks?: string[];
  options?: JsonObject;
}

/** An entry of `models.providers`. */
export interface ProviderEntry extends ModelEntry {
  api?: string;
  preset?: string;
  baseUrl?: string;
  apiKey?: string | string[];
  headers?: Record<string, string>;
  timeoutSeconds?: number;
  idleTimeoutSeconds?: number;
  models?: Record<string, ModelEntry>;
}

export interface RetrySettings {
  attempts: number;
  firstWaitSeconds: number;
  maxWaitSeconds: number;
}

/** This plugin's section of the config. */
export interface Settings {
  providers: Record<string, ProviderEntry>;
  roles: Partial<Record<ModelRole | "embedding", string>>;
  fallbacks: string[];
  retry: RetrySettings;
  cacheMinutes: number;
}
