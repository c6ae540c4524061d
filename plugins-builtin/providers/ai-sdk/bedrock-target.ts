import { KernelError, type ProviderCall } from "agent-kernel/sdk";
import { AwsV4Signer } from "aws4fetch";
import { bearer, endpointOf } from "../endpoint.ts";
import { asText } from "../json.ts";
import type { Target } from "./targets.ts";

/** With a key, or else signed with the credentials in `options`. With neither, a gateway may add its own. */
export function bedrockTarget(
  { model, settings }: Pick<ProviderCall, "model" | "settings">,
  action = "converse-stream",
): Target {
  const { name, baseUrl, apiKey, options = {} } = settings;
  const invalid = (lack: string, hint: string): KernelError =>
    new KernelError("CONFIG_INVALID", `The model provider ${name} has no ${lack}`, { hint });
  const key = `models.providers.${name}`;
  if (!baseUrl)
    throw invalid(
      "region",
      `Set AWS_REGION, or run: kernel config set ${key}.baseUrl https://bedrock-runtime.us-east-1.amazonaws.com`,
    );
  const url = endpointOf(settings, `/model/${encodeURIComponent(model)}/${action}`);
  const accessKeyId = asText(options.accessKeyId).trim();
  const secretAccessKey = asText(options.secretAccessKey).trim();
  if (apiKey || !(accessKeyId || secretAccessKey)) return { url, headers: () => bearer(settings) };

  if (!accessKeyId) throw invalid("access key id", `Set AWS_ACCESS_KEY_ID, or ${key}.options.accessKeyId.`);
  if (!secretAccessKey)
    throw invalid("secret access key", `Set AWS_SECRET_ACCESS_KEY, or ${key}.options.secretAccessKey.`);
  const region = asText(options.region) || /\bbedrock-runtime(?:-fips)?\.([\w-]+)\./.exec(url.hostname)?.[1];
  if (!region) throw invalid("region to sign for", `Run: kernel config set ${key}.options.region us-east-1`);
  const sessionToken = asText(options.sessionToken).trim() || undefined;
  const credentials = { accessKeyId, secretAccessKey, sessionToken, region, service: "bedrock" };
  return {
    url,
    async headers(body) {
      const { headers } = await new AwsV4Signer({
        ...credentials,
        url: url.href,
        method: "POST",
        body,
      }).sign();
      return Object.fromEntries(headers);
    },
  };
}
