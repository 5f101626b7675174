// Shared by both pages. Users' text only ever enters a page as text nodes, through `element`.

const TIMEOUT_MS = 15000;
const PATIENCE_MS = 3000; // a request that takes longer is still awaited, but no longer in silence

// A button's work lasts at least this long, and input is ignored meanwhile: a double tap must not count twice.
export const SETTLE_MS = 300;

export const byId = (id) => document.getElementById(id);

export const route = (name) => `${location.pathname}/${name}`;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Control characters, and those that turn the text around them, are shown by their numbers.
export const harmless = (text) =>
  text.replace(/[\0-\x08\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

// Only a word that no phone could hold is allowed to break.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.filter((each) => each !== null)) {
    node.append(typeof child === "string" ? harmless(child) : child);
    if (typeof child === "string" && /\S{19}/.test(child)) node.classList.add("unbroken");
  }
  return node;
}

export function styled(node, style) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return node;
}

export function notify(text) {
  if (byId("notice").textContent !== text) byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

export function onPress(button, action) {
  button.addEventListener("click", (event) => {
    if (event.detail <= 1) action(); // not the second half of a double click
  });
}

// A plan as its solver laid it out: rows of text, the header first.
export function planTable([header, ...rows]) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((text) => element(tag, {}, text)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("div", { className: "plan", tabIndex: 0 }, element("table", {}, element("thead", {}, row("th", header)), body));
}

export function picture(number, alt) {
  const src = route(`pictures/${number}`);
  return element("a", { href: src, target: "_blank", title: "Open at full size" }, element("img", { src, alt }));
}

// Resolves to {data} or, if the server refuses, to {refusal}. Until one of them comes it says `waiting`, or why the
// server cannot serve, and sends the request again, which is safe because the server counts a repeat once.
export async function request(name, body, waiting) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (let delay = 500; ; delay = Math.min(2 * delay, 4000)) {
    let reason = waiting;
    const slow = setTimeout(notify, PATIENCE_MS, waiting);
    try {
      const response = await fetch(route(name), { ...post, signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (response.ok) return { data: await response.json() };
      if (response.status === 404) return { refusal: "This link no longer works." };
      const { detail } = await response.json();
      if (response.status < 500) return { refusal: detail };
      if (detail) reason = `${detail} Trying again…`;
    } catch {
      // The server is out of reach, and a proxy may have answered for it.
    } finally {
      clearTimeout(slow);
    }
    notify(reason);
    await pause(delay);
  }
}
