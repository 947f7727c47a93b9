// Answers one JSON request a line, {task, input}, with the real AI SDK and a scripted model.
import { createInterface } from "node:readline";
import { z } from "zod";

const name = process.argv[2];
const ai = await import(name);
const mocks = await import(`${name}/test`);
const Model = mocks.MockLanguageModelV4 ?? mocks.MockLanguageModelV3;
globalThis.AI_SDK_LOG_WARNINGS = false;

const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } };

function settings({ calls = [], answer = "Done.", stock = {} }) {
  const isDone = ({ prompt }) => !calls.length || prompt.some(({ role }) => role === "tool");
  const finish = (done) => ({ finishReason: { unified: done ? "stop" : "tool-calls" }, usage });
  const made = calls.map(([toolName, input], n) => ({
    type: "tool-call",
    toolCallId: `call_${n}`,
    toolName,
    input: JSON.stringify(input),
  }));
  const said = [
    { type: "text-start", id: "0" },
    ...[...answer].map((delta) => ({ type: "text-delta", id: "0", delta })),
    { type: "text-end", id: "0" },
  ];
  const model = new Model({
    supportedUrls: { "*/*": [/.*/] }, // So that the SDK downloads nothing.
    doGenerate: async (call) => ({
      content: isDone(call) ? [{ type: "text", text: answer }] : made,
      warnings: [],
      ...finish(isDone(call)),
    }),
    doStream: async (call) => ({
      stream: ai.simulateReadableStream({
        chunks: [...(isDone(call) ? said : made), { type: "finish", ...finish(isDone(call)) }],
      }),
    }),
  });
  const count_stock = ai.tool({
    inputSchema: z.object({ item: z.string() }),
    execute: async ({ item }) => {
      if (!(item in stock)) throw new Error(`no ${item}`);
      return stock[item];
    },
  });
  return { model, tools: { count_stock }, stopWhen: ai.stepCountIs(3), onError() {} };
}

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

const tasks = {
  model: (messages) => z.array(ai.modelMessageSchema).parse(messages),
  ui: (messages) => ai.validateUIMessages({ messages }),
  convert: (messages) => ai.convertToModelMessages(messages),

  // What useChat does with a response's body.
  async show(text) {
    const fetch = async () => new Response(text);
    const stream = await new ai.DefaultChatTransport({ fetch }).sendMessages({ messages: [] });
    return (await all(ai.readUIMessageStream({ stream, terminateOnError: true }))).slice(-1);
  },

  async send(request) {
    const { model } = settings({});
    await ai.generateText({ ...request, model });
    return model.doGenerateCalls[0].prompt;
  },

  async run(script) {
    const start = () => ({ ...settings(script), prompt: script.question });
    const result = await ai.generateText(start());
    const uiStream = () => ai.streamText(start()).toUIMessageStream();
    return {
      result,
      "response messages": result.responseMessages ?? result.response.messages,
      "full stream": await all(ai.streamText(start()).fullStream),
      "ui chunks": await all(uiStream()),
      "ui response": await ai.streamText(start()).toUIMessageStreamResponse().text(),
      "ui message": (await all(ai.readUIMessageStream({ stream: uiStream() }))).slice(-1),
    };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { task, input } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ output: await tasks[task](input) }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error}`.slice(0, 2000) }));
  }
}
