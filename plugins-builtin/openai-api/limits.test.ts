import { expect, test } from "vitest";
import { servingKernel } from "../../tests/serving.ts";
import { withImages } from "./reading.ts";

const user = { role: "user", content: "Hi" };
const tool = (name) => ({ type: "function", function: { name } });

test("a request is refused just past each limit, and a long conversation is answered", async () => {
  const { api, url, kernel } = await servingKernel({ model: [{ text: "Hello" }] });
  const images = (count, address) => [
    { role: "user", content: Array(count).fill({ type: "image_url", image_url: { url: address } }) },
  ];
  for (const [path, body, message] of [
    ["chat/completions", { messages: Array(10_001).fill(user) }, "10000 items"],
    ["responses", { input: Array(10_001).fill(user) }, "10000 items"],
    ["chat/completions", { messages: [user], tools: Array(257).fill(tool("a")) }, "256 items"],
    ["chat/completions", { messages: [user], tools: [tool("a".repeat(65))] }, "up to 64"],
    ["chat/completions", { messages: images(21, `${url}/a.png`) }, "20 new images"],
    ["chat/completions", { messages: images(1, "http://") }, "must be a web address"],
  ])
    expect(await api(`/v1/${path}`, body)).toMatchObject([
      400,
      { error: { message: expect.stringContaining(message) } },
    ]);

  const earlier = Array(250).fill([user, { role: "assistant", content: "Yes" }]);
  const [status] = await api("/v1/chat/completions", { messages: [...earlier.flat(), user] });
  expect([status, kernel.modelRequests[0].messages.length]).toEqual([200, 501]);
});

test("an image by URL may have 20 MB", async () => {
  function fetched(bytes) {
    const response = { status: 200, headers: { "content-type": "image/png" }, body: [Buffer.alloc(bytes)] };
    const content = [{ type: "image", mimeType: "", data: "http://127.0.0.1/a.png" }];
    return withImages({ network: { request: async () => response } }, [{ content }]);
  }
  const most = 20 * 2 ** 20;
  expect(Buffer.byteLength((await fetched(most))[0].content[0].data, "base64")).toBe(most);
  await expect(fetched(most + 1)).rejects.toThrow("up to 20 MB");
});
