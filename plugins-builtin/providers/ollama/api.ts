import type { Connection, HttpResponse } from "agent-kernel/sdk";
import { bearer, endpointOf } from "../endpoint.ts";

/** A POST if there is a body. The address that people have at hand is often that of Chat Completions. */
export function callApi(
  { settings, send }: Connection,
  path: string,
  body?: string | Uint8Array,
): Promise<HttpResponse> {
  const baseUrl = settings.baseUrl?.replace(/\/(v1|api|api\/chat)\/?$/, "");
  return send({
    url: endpointOf({ ...settings, baseUrl }, `/api/${path}`).href,
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...bearer(settings) },
    body,
  });
}
