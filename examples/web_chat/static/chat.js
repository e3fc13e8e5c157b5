const form = document.querySelector("form");
const VERDICTS = { supported: "Supported", not_found: "Not found on the page", unchecked: "Not checked" };
const chat = { id: crypto.randomUUID(), messages: [] }; // What `useChat` would post.

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [input, button] = form.elements;
  const question = add(document.querySelector("main"), "p", "question", input.value).textContent;
  const reply = add(document.querySelector("main"), "article", "streaming");
  form.reset();
  button.disabled = true;
  try {
    const messages = [...chat.messages, message("user", question)];
    const body = JSON.stringify({ ...chat, messages });
    const response = await fetch("api/chat", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
    chat.messages = [...messages, message("assistant", await showReply(reply, readChunks(response.body)))];
  } catch (error) {
    add(reply, "p", "error", error.message).role = "alert";
    input.value ||= question;
    chat.id = crypto.randomUUID(); // The server's thread holds half a turn, so the history starts a new one.
  }
  reply.className = "";
  button.disabled = false;
});

const message = (role, text) => ({ role, parts: [{ type: "text", text }] });

async function* readChunks(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let read, unfinished = ""; !(read = await reader.read()).done; ) {
    const events = (unfinished + read.value).split("\n\n");
    unfinished = events.pop();
    for (const event of events) if (event !== "data: [DONE]") yield JSON.parse(event.slice("data: ".length));
  }
  throw new Error("The answer broke off.");
}

async function showReply(reply, chunks) {
  const links = new Map();
  let paragraph, text = "";
  for await (const chunk of chunks) {
    if (chunk.type === "error") throw new Error(chunk.errorText);
    if (chunk.type === "tool-input-available") add(reply, "p", "search", `Searching for “${chunk.input.query}”`);
    if (chunk.type === "text-start") {
      paragraph = add(reply, "p", "text");
      paragraph.append("");
      text = "";
    }
    if (chunk.type === "text-delta") {
      paragraph.lastChild.appendData(chunk.delta);
      text += chunk.delta;
      window.scrollTo(0, document.body.scrollHeight);
    }
    if (chunk.type === "data-citation") { // It comes when the marker is certain, and again with its verdict.
      if (!links.has(chunk.id)) links.set(chunk.id, replaceMarker(paragraph, text, chunk.data));
      fillLink(links.get(chunk.id), chunk.data);
    }
    if (chunk.type === "finish") {
      if (chunk.messageMetadata.search_status === "no_sources") add(reply, "p", "error", "This answer was written without search results.");
      return text;
    }
  }
}

// Citations come in text order, so the marker is in the last node. For "[1, 2]", the first link removes it.
function replaceMarker(paragraph, text, { startIndex, endIndex }) {
  const rest = paragraph.lastChild;
  const link = Object.assign(document.createElement("a"), { target: "_blank" });
  rest.before(text.slice(text.length - rest.length, startIndex), link);
  rest.data = text.slice(endIndex);
  return link;
}

function fillLink(link, { source, locator, verdict, reason, citedText, quote_url }) {
  link.textContent = locator ? `[${source.id}, ${locator}]` : `[${source.id}]`;
  link.dataset.verdict = verdict ?? "pending";
  if (source.url) link.href = quote_url ?? source.url;
  const card = Object.assign(add(link, "span", "card"), { role: "tooltip" });
  add(card, "strong", "title", source.title);
  add(card, "small", "host", link.host);
  add(card, "span", "verdict", [VERDICTS[verdict] ?? "Checking…", reason].filter(Boolean).join(": "));
  if (citedText) add(card, "q", "quote", citedText);
}

// Titles, quotes and tokens come from the web, so they are set as text.
function add(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent, dir: "auto" }));
}
