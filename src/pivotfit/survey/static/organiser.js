import { SETTLE_MS, byId, element, harmless, notify, onPress, pause, request, route, styled } from "./common.js";

const POLL_MS = 2000;
const OUT_OF_REACH = "The survey is out of reach. Trying again…";

let panel = [];
let busy = false;

const percent = (share) => `${(100 * share).toFixed()}%`;
const rounded = (value) => value.toLocaleString(undefined, { maximumSignificantDigits: 3 });
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const cell = (className, ...children) => element("td", { className }, ...children);
const small = (text) => element("small", {}, text);
const row = (...cells) => element("tr", {}, ...cells);

function gauge(value, max, text) {
  const bar = element("progress", { max, value, ariaHidden: true });
  return cell("wide", element("div", { className: "gauge" }, element("span", {}, text), bar));
}

function when(time) {
  if (time === null) return "not yet";
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle: "short" } : { day: "numeric", month: "short" });
}

function expertRow({ name, answered, skipped, target, replied_at, left_out }) {
  return row(
    cell(left_out ? "left-out" : "", name, left_out ? small("left out") : null),
    gauge(answered, target || 1, `${answered} of ${target}`),
    cell("number", skipped),
    cell("number", when(replied_at)),
  );
}

function intervalPlot(value, [low, high], largest) {
  const place = (amount) => `${(100 * amount) / largest}%`;
  const band = styled(element("span", { className: "band" }), { left: place(low), width: place(high - low) });
  const point = styled(element("span", { className: "point" }), { left: place(value) });
  return cell("wide plot", element("div", { className: "axis" }, band, point));
}

function pointsRow({ criterion, level, points, interval }, index, all) {
  const first = criterion !== all[index - 1]?.criterion;
  return element(
    "tr",
    { className: first ? "first" : "" },
    cell("", first ? criterion : ""),
    cell("", level),
    intervalPlot(points, interval, Math.max(...all.map((each) => each.interval[1]))),
    cell("number", points.toFixed(), " ", small(interval[1] ? interval.map((end) => end.toFixed()).join(" to ") : "")),
  );
}

function campCard({ name, members, shares, best }) {
  const rows = shares.map(([metric, share]) => row(cell("", metric), gauge(share, 1, percent(share))));
  return element(
    "div",
    {},
    element("h3", {}, name),
    element("p", { className: "aside" }, members),
    element("table", {}, ...rows),
    best === null ? null : element("p", {}, "Best item: ", element("strong", {}, best)),
  );
}

function weightRow(metric, largest) {
  const [low, high] = metric.share_interval;
  return row(
    cell("", metric.metric, null),
    intervalPlot(metric.share, metric.share_interval, largest),
    cell("number", percent(metric.share), small(`${percent(low)} to ${percent(high)}`)),
    cell("number", rounded(metric.weight), small(metric.interval.map(rounded).join(" to "))),
  );
}

function rankRow({ label, rank, ranks: [best, worst], chance_best }) {
  return row(
    cell("number", rank),
    cell("", label),
    cell("number", best === worst ? best : `${best} to ${worst}`),
    gauge(chance_best, 1, percent(chance_best)),
  );
}

function findingNote({ topic, text, warning }) {
  return element("p", { className: warning ? "note warning" : "" }, element("strong", {}, `${topic}. `), text);
}

function drawFit({ verdict, weights, points, ranking, camps, findings }, silent) {
  byId("verdict").classList.toggle("settled", verdict.settled);
  byId("verdict").replaceChildren(element("strong", {}, verdict.headline), element("span", {}, verdict.text));
  if (verdict.settled && silent) byId("verdict").append(` This leaves out ${counted(silent, "expert")} yet to answer.`);
  byId("results").hidden = !weights.length;
  const largest = Math.max(...weights.map((metric) => metric.share_interval[1]));
  const byShare = [...weights].sort((a, b) => b.share - a.share);
  byId("weights").replaceChildren(...byShare.map((metric) => weightRow(metric, largest)));
  byId("points-section").hidden = !points.length;
  byId("points").replaceChildren(...points.map(pointsRow));
  byId("camps").hidden = !camps;
  byId("camps-verdict").textContent = harmless(camps?.text ?? "");
  byId("camps-cards").replaceChildren(...(camps?.camps ?? []).map(campCard));
  byId("weights-section").hidden = byId("ranking-section").hidden = !ranking.length;
  byId("ranking").replaceChildren(...ranking.map(rankRow));
  byId("findings").replaceChildren(...findings.map(findingNote));
}

function drawManagement() {
  const who = byId("who");
  if (who.length !== panel.length) who.replaceChildren(...panel.map(({ name }) => element("option", {}, name)));
  byId("leave-out").textContent = panel[who.selectedIndex]?.left_out ? "Count their answers again" : "Leave their answers out";
}

async function manage(name, body) {
  if (busy) return null;
  busy = true;
  const [{ data, refusal }] = await Promise.all([request(name, body, OUT_OF_REACH), pause(SETTLE_MS)]);
  busy = false;
  notify(refusal ?? "");
  return data;
}

function draw({ experts, fault, refitting, fit }) {
  byId("fault").hidden = !fault;
  byId("cause").textContent = harmless(fault ?? "");
  panel = experts;
  drawManagement();
  const answers = experts.reduce((sum, expert) => sum + expert.answered, 0);
  const lag = refitting && fit?.answers ? ` Refitting; the figures below rest on ${counted(fit.answers, "answer")}.` : "";
  byId("status").textContent =
    `${counted(answers, "answer")} from ${counted(experts.length, "expert")}. Keep this link from them.${lag}`;
  byId("experts").replaceChildren(...experts.map(expertRow));
  if (fit) drawFit(fit, experts.filter((expert) => !expert.answered && !expert.left_out).length);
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

byId("comparisons-link").href = route("comparisons.csv");
byId("database-link").href = route("survey.db");
byId("items-link").href = route("items.csv");

// Redraw only on a change, so that selected text stays selected. A hidden tab asks for no refits.
for (let shown = null; ; await pause(POLL_MS)) {
  if (document.hidden && shown) continue;
  const { data, refusal } = await request("state", null, OUT_OF_REACH);
  notify(refusal ?? "");
  if (data && JSON.stringify(data) !== shown) draw(data);
  shown = JSON.stringify(data);
}
