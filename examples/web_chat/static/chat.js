const log = document.querySelector("main");
const form = document.querySelector("form");
const VERDICTS = { supported: "Supported", not_found: "Not found on the page", unchecked: "Not checked" };

let thread = {}; // The history and the numbering, as the server last sent them.

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const question = form.elements.question.value;
  const button = form.querySelector("button");
  form.reset();
  button.disabled = true; // The next turn needs this one's numbering.
  add(log, "p", "question", question);
  const reply = add(log, "article", "streaming");
  try {
    await ask(question, reply);
  } catch (error) {
    add(reply, "p", "error", error.message).role = "alert";
    form.elements.question.value ||= question;
  } finally {
    reply.classList.remove("streaming");
    button.disabled = false;
  }
});

async function ask(question, reply) {
  const response = await fetch("chat", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ question, thread }),
  });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  for await (const event of jsonLines(response.body)) {
    if (event.error) throw new Error(event.error);
    if (event.token) reply.append(event.token);
    if (event.html) {
      reply.innerHTML = event.html; // The only string that is set as HTML: to_html() made it safe.
      reply.classList.remove("streaming");
      thread = event.thread;
    }
    if (event.citations) addCards(reply, event.citations);
    else window.scrollTo(0, document.body.scrollHeight);
  }
}

async function* jsonLines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// Citations and their links are both in text order, and the link of a marker reads "[n]".
function addCards(reply, citations) {
  const waiting = Map.groupBy(citations, (citation) => `[${citation.number}]`);
  for (const card of reply.querySelectorAll(".card")) card.remove();
  for (const link of reply.querySelectorAll("a")) {
    link.target = "_blank";
    const same = waiting.get(link.textContent);
    if (same?.length && address(link.href) === address(same[0].url)) addCard(link, same.shift());
  }
}

// to_html() percent-encodes more characters than a browser does.
function address(url) {
  return URL.parse(url)?.href.replace(/%([2-7][0-9a-f])/gi, (_, code) => String.fromCharCode(`0x${code}`));
}

function addCard(link, citation) {
  const card = add(link, "span", "card");
  card.role = "tooltip";
  add(card, "strong", "title", citation.title);
  add(card, "small", "host", link.host);
  add(card, "span", "claim", citation.claim);
  add(card, "span", "verdict", [VERDICTS[citation.verdict] ?? "Checking…", citation.reason].filter(Boolean).join(": "));
  if (citation.quote) add(card, "q", "quote", citation.quote);
  link.dataset.verdict = citation.verdict ?? "pending";
}

// Titles, quotes and tokens come from the web, so they are set as text.
function add(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent, dir: "auto" }));
}
