import { SETTLE_MS, byId, element, harmless, notify, onPress, pause, picture, planTable, request, styled } from "./common.js";

let state = null;
let busy = false;
let wantsMore = false;
let fitted = null; // the scale and the width that the buttons were laid out for

// A longer number is a program's output rather than what someone typed. A longer description is folded.
const LONGEST_TYPED_NUMBER = 14;
const LONGEST_OPEN_DESCRIPTION = 140;

// Two values, to the fewest digits from five upwards that tell them apart.
function formatPair(values) {
  for (let digits = 5; ; digits++) {
    const texts = values.map((value) =>
      value.toLocaleString(undefined, {
        useGrouping: Math.abs(value) >= 10000,
        maximumSignificantDigits: Math.min(21, Math.max(digits, Math.abs(value).toFixed().length)),
      }),
    );
    if (texts[0] !== texts[1] || values[0] === values[1] || digits === 17) return texts;
  }
}

function direction({ kind, levels, minimize }) {
  if (kind === "category") return "";
  if (kind === "number") return minimize ? "↓ lower is better" : "↑ higher is better";
  return `${levels.at(minimize ? 0 : -1)} is ${levels.length > 2 ? "best" : "better"}`;
}

function card(item) {
  return element(
    "div",
    { className: "card" },
    item.picture === null ? null : picture(item.picture, item.label),
    element("h2", { dir: "auto" }, item.label),
  );
}

// Below the values, so that no description can push them out of view.
function description({ description: text }) {
  const whole = element("p", { dir: "auto" }, text);
  if (text.length <= LONGEST_OPEN_DESCRIPTION && text.split("\n").length <= 3) return whole;
  const start = element("span", { className: "start", dir: "auto", ariaHidden: true }, text);
  return element("details", {}, element("summary", { ariaLabel: "The description" }, start), whole);
}

function detail({ label, table }) {
  return table ? element("div", {}, element("h3", { dir: "auto" }, label), planTable(table)) : element("div", {});
}

// Each bar shows where the value lies between the least and the greatest of all items.
function metricRow(metric, values, typed) {
  const asTyped = metric.kind !== "number" || typed.every((text) => text && text.length <= LONGEST_TYPED_NUMBER);
  const texts = asTyped ? typed : formatPair(values);
  const ranked = metric.kind !== "category";
  const [left, right] = ["left", "right"].map((side, index) => {
    const lead = (values[index] - values[1 - index]) * (metric.minimize ? -1 : 1);
    const share = (values[index] - metric.low) / (metric.high - metric.low || 1);
    return element(
      "div",
      { className: `value ${side} ${metric.kind} ${ranked && lead > 0 ? "ahead" : ""}`, role: "cell" },
      element("b", { dir: "auto" }, texts[index]),
      ranked ? element("span", { className: "track" }, styled(element("span", {}), { width: `${100 * share}%` })) : null,
    );
  });
  const name = element("div", { className: "name", role: "rowheader" }, metric.name, " ");
  name.append(element("small", {}, direction(metric)));
  return element("div", { className: "metric", role: "row" }, left, name, right);
}

// A positive grade says that the left item is better. The keys run from 1, at the far left.
function gradeButton(grade, top) {
  const word = state.grades[Math.abs(grade)];
  const side = ["Right ▸", null, "◂ Left"][Math.sign(grade) + 1];
  const key = 2 * top + 1 <= 9 ? String(top - grade + 1) : null;
  const button = element(
    "button",
    { value: grade, ariaKeyShortcuts: key, ariaLabel: grade ? `${grade > 0 ? "Left" : "Right"}: ${word}` : word },
    side && element("small", {}, side),
    element("span", {}, word),
    key && element("kbd", {}, key),
  );
  onAnswer(button, () => send("answer", { question: state.question.number, grade }, button));
  return styled(button, { "--strength": Math.abs(grade) / top });
}

// The buttons are in the document in the order in which they are seen, which is then the order of the Tab key.
function drawGrades(layout) {
  const top = state.grades.length - 1;
  const side = (sign, name) => {
    const buttons = Array.from({ length: top }, (_, index) => gradeButton(sign * (index + 1), top));
    if (sign > 0 && !layout) buttons.reverse();
    return styled(element("div", { className: `side ${name}` }, ...buttons), { "--count": top });
  };
  const [left, middle, right] = [side(1, "left"), gradeButton(0, top), side(-1, "right")];
  byId("grades").className = layout;
  byId("grades").replaceChildren(...(layout.includes("wrapped") ? [left, right, middle] : [left, middle, right]));
}

// The buttons stand in a row where every word fits, and else in two stacks, with the middle one below if need be.
function fitGrades() {
  const wanted = JSON.stringify([state.grades, innerWidth]);
  if (byId("grades").hidden || wanted === fitted) return;
  fitted = wanted;
  const fits = (button) => button.scrollWidth <= button.clientWidth;
  const crowded = state.grades.length > 3 && matchMedia("(max-width: 640px)").matches;
  for (const layout of ["", "long", "long wrapped", "long wrapped broken"].slice(crowded ? 1 : 0)) {
    drawGrades(layout);
    if ([...byId("grades").querySelectorAll("button")].every(fits)) break;
  }
}

function drawQuestion({ left, right, made_up }) {
  const both = (field, index) => [left[field][index], right[field][index]];
  const rows = state.metrics
    .map((metric, index) => [metric, both("values", index), both("texts", index)])
    .filter(([, values]) => !made_up || values[0] !== values[1]);
  byId("cards").replaceChildren(card(left), element("span", { className: "or" }, "or"), card(right));
  byId("metrics").replaceChildren(...rows.map((row) => metricRow(...row)));
  byId("descriptions").replaceChildren(description(left), description(right));
  byId("descriptions").hidden = !left.description && !right.description;
  byId("tables").replaceChildren(detail(left), detail(right));
  byId("tables").hidden = !left.table && !right.table;
  byId("cards").hidden = made_up;
  byId("alike").hidden = !made_up || rows.length === state.metrics.length;
  byId("pair").animate({ opacity: [0.2, 1] }, 180);
  scrollTo(0, 0);
}

function draw() {
  const { answered, target, question } = state;
  const asking = question !== null && (answered < target || wantsMore || question.undone);
  byId("expert").textContent = harmless(state.expert);
  byId("count").textContent = answered <= target ? `${answered} of ${target}` : `${answered} answered`;
  Object.assign(byId("progress"), { max: target || 1, value: answered });
  for (const id of ["question", "grades", "keys", "skip"]) byId(id).hidden = !asking;
  byId("welcome").hidden = state.last !== null;
  byId("undo").disabled = state.last === null;
  byId("finished").hidden = asking;
  byId("more").hidden = question === null;
  byId("farewell").textContent =
    `${question ? "That is all we ask of you" : "You have seen every pair"}. ` +
    "Your answers are saved, and you can close this page.";
  if (asking) drawQuestion(question);
  arrange();
}

// The pictures take only the height that the rest leaves them.
function arrange() {
  if (!state) return;
  fitGrades();
  const pair = byId("pair");
  pair.style.setProperty("--spare", "0px");
  const bottom = pair.getBoundingClientRect().bottom + scrollY + 16;
  pair.style.setProperty("--spare", `${Math.max(0, innerHeight - byId("below").parentNode.offsetHeight - bottom)}px`);
  hintAtHiddenMetrics();
}

// The buttons stay in view, and nobody should answer without knowing that they cover a metric.
function hintAtHiddenMetrics() {
  const covered = byId("metrics").getBoundingClientRect().bottom - byId("below").parentNode.getBoundingClientRect().top;
  byId("below").hidden = covered < 12;
}

async function send(name, body, button) {
  if (busy) return;
  busy = document.body.ariaBusy = true;
  button?.classList.add("chosen");
  const waiting = `The survey is out of reach${body ? ", so this is not saved yet" : ""}. Trying again…`;
  let [{ data, refusal }] = await Promise.all([request(name, body, waiting), pause(body ? SETTLE_MS : 0)]);
  if (refusal && body) ({ data } = await request("state", null, waiting));
  notify(refusal ?? "");
  button?.classList.remove("chosen");
  if (data) {
    state = data;
    draw();
  }
  busy = document.body.ariaBusy = false;
}

function onAnswer(button, action) {
  onPress(button, action);
  button.addEventListener("click", () => byId("top").focus({ preventScroll: true })); // else Space would press it again
}

function moveFocus(step) {
  const buttons = [...byId("grades").querySelectorAll("button")];
  const from = buttons.includes(document.activeElement) ? Number(document.activeElement.value) : 0;
  buttons.find((button) => Number(button.value) === from + step)?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toUpperCase();
  if (event.repeat) {
    if (key === "ENTER") event.preventDefault(); // a held key answers once
  } else if (key === "ARROWLEFT" || key === "ARROWRIGHT") {
    moveFocus(key === "ARROWLEFT" ? 1 : -1);
  } else {
    const buttons = [...document.querySelectorAll("button")];
    buttons.find((button) => button.ariaKeyShortcuts === key && !button.closest("[hidden]"))?.click();
  }
});

addEventListener("scroll", hintAtHiddenMetrics);
addEventListener("resize", arrange);
onAnswer(byId("skip"), () => send("skip", { question: state.question.number }));
onAnswer(byId("undo"), () => send("undo", { question: state.last }));
onAnswer(byId("more"), () => {
  wantsMore = true;
  draw();
});
send("state");
