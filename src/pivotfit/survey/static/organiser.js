import { SETTLE_MS, byId, element, harmless, notify, onPress, pause, picture, planTable, request, route } from "./common.js";

const POLL_MS = 2000;
const OUT_OF_REACH = "The survey is out of reach. Trying again…";

let panel = [];
let busy = false;
let changes = 0; // made from this page; a poll that was sent before one is out of date
const drawn = new Map();

const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const cell = (className, ...children) => element("td", { className }, ...children);

// A part is drawn only when its data change, so that selected text stays selected and a table stays scrolled.
function update(id, data, draw) {
  if (drawn.get(id) !== JSON.stringify(data)) draw(byId(id));
  drawn.set(id, JSON.stringify(data));
}

// The server has escaped all the users' text in a report.
const updateReport = (id, html) => update(id, html, (part) => (part.innerHTML = html));

function when(time) {
  if (time === null) return "not yet";
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle: "short" } : { day: "numeric", month: "short" });
}

function expertRow({ name, answered, skipped, target, replied_at, left_out }) {
  const bar = element("progress", { max: target || 1, value: answered, ariaHidden: true });
  return element(
    "tr",
    { className: left_out ? "left-out" : "" },
    cell("", name, left_out ? element("small", {}, "left out") : null),
    cell("wide", element("div", { className: "gauge" }, element("span", {}, `${answered} of ${target}`), bar)),
    cell("number", skipped),
    cell("number", when(replied_at)),
  );
}

function drawVerdict({ headline, text, settled }, silent) {
  const without = settled && silent ? ` This leaves out ${counted(silent, "expert")} yet to answer.` : "";
  update("verdict", [headline, text, without], (part) => {
    part.classList.toggle("settled", settled);
    part.replaceChildren(element("strong", {}, headline), element("span", {}, text + without));
  });
}

function drawPlan({ label, html, table, picture: number }) {
  byId("plan-label").textContent = label ? `: ${harmless(label)}` : "";
  updateReport("plan-report", html);
  update("plan-view", [number, table], (part) =>
    part.replaceChildren(number === null ? "" : picture(number, "The best plan"), table ? planTable(table) : ""),
  );
}

function drawManagement() {
  const who = byId("who");
  if (who.length !== panel.length) who.replaceChildren(...panel.map(({ name }) => element("option", {}, name)));
  const isOut = panel[who.selectedIndex]?.left_out;
  byId("leave-out").textContent = isOut ? "Count their answers again" : "Leave their answers out";
}

function status(counting, refitting, fit) {
  const answers = counting.reduce((sum, expert) => sum + expert.answered, 0);
  const experts = counted(counting.filter((expert) => expert.answered).length, "expert");
  const out = panel.length - counting.length;
  const stale = refitting && fit?.html && fit.answers !== answers;
  return [
    answers ? `${counted(answers, "answer")} from ${experts}${out ? `, not counting ${out} left out` : ""}.` : "No answers count yet.",
    "Keep this link from the experts.",
    stale ? `Updating; the figures below rest on ${counted(fit.answers, "answer")}.` : refitting ? "Updating…" : "",
  ].join(" ");
}

function draw({ experts, fault, refitting, fit, plan }) {
  panel = experts;
  const counting = experts.filter((expert) => !expert.left_out);
  const texts = { status: status(counting, refitting, fit), cause: harmless(fault ?? "") };
  for (const [id, text] of Object.entries(texts)) update(id, text, (part) => (part.textContent = text));
  update("experts", experts, (part) => part.replaceChildren(...experts.map(expertRow)));
  drawManagement();
  byId("fault").hidden = !fault;
  byId("plan").hidden = !plan;
  byId("results").hidden = byId("objective-link").hidden = !fit?.html;
  if (plan) drawPlan(plan);
  if (fit) drawVerdict(fit.verdict, counting.filter((expert) => !expert.answered).length);
  updateReport("report", fit?.html ?? "");
}

async function manage(name, body) {
  if (busy) return null;
  busy = true;
  const [{ data, refusal }] = await Promise.all([request(name, body, OUT_OF_REACH), pause(SETTLE_MS)]);
  busy = false;
  changes++;
  notify(refusal ?? "");
  return data;
}

byId("who").addEventListener("change", drawManagement);
onPress(byId("leave-out"), async () => {
  const { name, left_out } = panel[byId("who").selectedIndex];
  const state = await manage("leave-out", { expert: name, left_out: !left_out });
  if (state) draw(state);
});
onPress(byId("new-link"), async () => {
  const { name } = panel[byId("who").selectedIndex];
  const reply = await manage("new-link", { expert: name });
  if (!reply) return;
  const link = new URL(`../expert/${reply.token}`, location.href).href;
  byId("managed").replaceChildren(element("span", {}, `Send ${name} this link:`), element("code", {}, link));
  byId("managed").hidden = false;
});
for (const link of document.querySelectorAll("a[download]")) link.href = route(link.download);

// A hidden tab asks for no refits.
for (; ; await pause(POLL_MS)) {
  if (document.hidden && drawn.size) continue;
  const before = changes;
  const { data, refusal } = await request("state", null, OUT_OF_REACH);
  if (!busy) notify(refusal ?? "");
  if (data && before === changes) draw(data);
}
