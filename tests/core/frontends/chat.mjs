// Asks questions through the class behind `useChat`, and prints what it made of each reply.
const [release, api, ...questions] = process.argv.slice(1);
const { AbstractChat, DefaultChatTransport, validateUIMessages } = await import(release);

const state = {
  status: "ready",
  messages: [],
  pushMessage: (message) => state.messages.push(message),
  replaceMessage: (index, message) => (state.messages[index] = message),
  snapshot: structuredClone,
};
const toolCalls = [];
const chat = new AbstractChat({
  state,
  transport: new DefaultChatTransport({ api }),
  onToolCall: (call) => toolCalls.push(call),
});

const turns = [];
for (const text of questions) {
  await chat.sendMessage({ text });
  const message = chat.lastMessage;
  const answer = message.parts.findLast((part) => part.type === "text").text;
  const markers = message.parts
    .filter((part) => part.type === "data-citation")
    .map(({ data }) => answer.slice(data.startIndex, data.endIndex));
  turns.push({ ...message, answer, markers, toolCalls, error: chat.error?.message ?? null });
}
await validateUIMessages({ messages: chat.messages }); // as an application does with stored messages
console.log(JSON.stringify(turns));
