// Draws the regions that map.py packed, and holds the model that a click or the keys choose.
"use strict";

// A notebook may hold several maps, so each looks only inside its own part of the page.
const root = document.querySelector(".interactive-map:not([data-drawn])");
root.dataset.drawn = "";
const element = (id) => root.querySelector(`[id="${id}"]`);
const command = element("command").textContent;
const drawing = JSON.parse(element("drawing").textContent);
const corners = unpack(drawing.corners, Float32Array);
const starts = unpack(drawing.starts, Uint32Array);
const planes = unpack(drawing.planes, Float64Array);
const grid = drawing.grid && unpack(drawing.grid.regions, Uint32Array);
const measures = Object.fromEntries(
  Object.entries(drawing.measures).map(([name, text]) => [name, unpack(text, Float32Array)]),
);

const INK = "#1c2733";
const MARGIN = { left: 58, right: 16, top: 8, bottom: 42 };
const CHORD = 6; // pixels: a curved edge is drawn as straight steps of about this length
const ZOOM = 3;
const STEP = 0.02; // of the view, for an arrow key
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const DEEPEST = 1e-3; // of log(lam): corners have seven digits, so a narrower view would show their rounding

const whole = drawing.box.map(Math.log); // lam low, lam high, C low, C high
let view = whole;
let width, height; // of the plotted area
let place; // (lam, C) of the choice

function unpack(text, Type) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return new Type(bytes.buffer);
}

const xOf = (lam) => ((Math.log(lam) - view[0]) / (view[1] - view[0])) * width;
const yOf = (C) => ((view[3] - Math.log(C)) / (view[3] - view[2])) * height;
const clamped = (value, low, high) => Math.min(Math.max(value, low), high);
const rounded = (value, digits) => String(Number(value.toPrecision(digits)));

function written(name, value) {
  const rows = drawing.rows[name];
  return rows ? `${value} (${((100 * value) / rows).toFixed(1)}%)` : rounded(value, 5);
}

// Every model is feasible everywhere, so the lowest plane is the optimum.
function regionAt(lam, C) {
  let best = 0;
  let least = Infinity;
  for (let region = 0; region < drawing.count; region++) {
    const value = planes[3 * region] + planes[3 * region + 1] * lam + planes[3 * region + 2] * C;
    if (value < least) [best, least] = [region, value];
  }
  return [best, least];
}

function* edges(region) {
  const [first, end] = [starts[region], starts[region + 1]];
  for (let at = first; at < end; at++) {
    const next = at + 1 < end ? at + 1 : first;
    yield [corners[2 * at], corners[2 * at + 1], corners[2 * next], corners[2 * next + 1]];
  }
}

// Halve an edge, which is straight in lam and C, until its steps are short on the page or lie outside it.
function bend(context, lam0, C0, lam1, C1) {
  const [x0, y0, x1, y1] = [xOf(lam0), yOf(C0), xOf(lam1), yOf(C1)];
  const unseen = Math.max(x0, x1) < 0 || Math.max(y0, y1) < 0 || Math.min(x0, x1) > width || Math.min(y0, y1) > height;
  if (unseen || Math.abs(x1 - x0) + Math.abs(y1 - y0) < CHORD) return context.lineTo(x1, y1);
  const [lam, C] = [(lam0 + lam1) / 2, (C0 + C1) / 2];
  bend(context, lam0, C0, lam, C);
  bend(context, lam, C, lam1, C1);
}

// Make the region the current path, and give its area in pixels, roughly.
function outline(context, region) {
  let area = 0;
  context.beginPath();
  context.moveTo(xOf(corners[2 * starts[region]]), yOf(corners[2 * starts[region] + 1]));
  for (const [lam0, C0, lam1, C1] of edges(region)) {
    bend(context, lam0, C0, lam1, C1);
    area += (xOf(lam1) * yOf(C0) - xOf(lam0) * yOf(C1)) / 2;
  }
  context.closePath();
  return Math.abs(area);
}

// A cleared canvas whose origin is the top left of the plotted area.
function fresh(canvas) {
  const ratio = window.devicePixelRatio;
  [canvas.width, canvas.height] = [canvas.clientWidth * ratio, canvas.clientHeight * ratio];
  width = canvas.clientWidth - MARGIN.left - MARGIN.right;
  height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, ratio * MARGIN.left, ratio * MARGIN.top);
  context.lineJoin = "bevel";
  return context;
}

function clip(context) {
  context.beginPath();
  context.rect(0, 0, width, height);
  context.clip();
}

// The colour of each region. Errors go by their square root, which spreads the low ones, where the choice lies.
function colouring() {
  const name = element("controls").elements.measure.value;
  const values = measures[name];
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const power = name === "centres" ? 1 : 0.5;
  const shade = (share) => drawing.shades[Math.round(share ** power * (drawing.shades.length - 1))];
  const ramp = Array.from({ length: 101 }, (_, step) => shade(step / 100));
  element("ramp").style.background = `linear-gradient(to right, ${ramp.join()})`;
  [element("least").textContent, element("most").textContent] = [written(name, least), written(name, most)];
  return (region) => shade((values[region] - least) / (most - least || 1));
}

function ticks(low, high, room) {
  const [from, to] = [Math.exp(low) * (1 - 1e-9), Math.exp(high) * (1 + 1e-9)];
  const multiples = (step) => {
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step);
  };
  if (to < 8 * from) {
    const power = 10 ** Math.floor(Math.log10((to - from) / room));
    return [1, 2, 5, 10].map((unit) => multiples(unit * power)).find((marks) => marks.length <= room + 1);
  }
  const first = Math.floor(Math.log10(from));
  const powers = Array.from({ length: Math.ceil(Math.log10(to)) - first + 1 }, (_, at) => 10 ** (first + at));
  const within = (units) => powers.flatMap((power) => units.map((unit) => unit * power)).filter((t) => from <= t && t <= to);
  const [fine, decades] = [within([1, 2, 5]), within([1])];
  return fine.length <= room ? fine : decades.filter((_, at) => at % Math.ceil(decades.length / room) === 0);
}

function drawAxes(context) {
  Object.assign(context, { fillStyle: INK, font: "13px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const lam of ticks(view[0], view[1], Math.max(width / 70, 4))) {
    context.fillRect(xOf(lam) - 0.5, height, 1, 5);
    context.fillText(rounded(lam, 6), xOf(lam), height + 15);
  }
  context.fillText("lam", width / 2, height + 33);
  context.fillText("C", 7 - MARGIN.left, height / 2);
  context.textAlign = "right";
  for (const C of ticks(view[2], view[3], Math.max(height / 50, 4))) {
    context.fillRect(-5, yOf(C) - 0.5, 5, 1);
    context.fillText(rounded(C, 6), -8, yOf(C));
  }
}

// Where regions were left out, the colours on the grid fill the gaps.
function drawGrid(context, colourOf) {
  const [left, top] = [xOf(drawing.box[0]), yOf(drawing.box[3])];
  const across = (xOf(drawing.box[1]) - left) / drawing.grid.width;
  const down = (yOf(drawing.box[2]) - top) / drawing.grid.height;
  grid.forEach((region, at) => {
    const [column, row] = [at % drawing.grid.width, Math.floor(at / drawing.grid.width)];
    context.fillStyle = colourOf(region);
    context.fillRect(left + column * across, top + row * down, across + 1, down + 1);
  });
}

function draw() {
  const context = fresh(element("map"));
  const colourOf = colouring();
  drawAxes(context);
  clip(context);
  if (grid) drawGrid(context, colourOf);
  const areas = new Float32Array(drawing.count);
  for (let region = 0; region < drawing.count; region++) {
    areas[region] = outline(context, region);
    context.fillStyle = context.strokeStyle = colourOf(region);
    context.fill();
    context.stroke(); // or the page would show through the seams
  }
  // Borders fade as regions shrink, so that they never hide the colours.
  context.lineWidth = 0.6;
  areas.forEach((area, region) => {
    if (area < 12) return;
    outline(context, region);
    context.strokeStyle = `rgba(20, 30, 40, ${Math.min(0.3, Math.sqrt(area) / 70)})`;
    context.stroke();
  });
  element("whole").hidden = view === whole;
  show();
}

function strokeTwice(context) {
  for (const [strokeStyle, lineWidth] of [["#fff", 4], ["#d55e00", 2]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
}

// The place at these shares of the view, from its left and from its bottom.
function placeAt(across, up) {
  return [across, up].map((share, axis) => Math.exp(view[2 * axis] + clamped(share, 0, 1) * (view[2 * axis + 1] - view[2 * axis])));
}

// Where regions were left out, only the grid's points are sure to lie in one that was kept.
function onGrid(value, axis) {
  const count = axis ? drawing.grid.height : drawing.grid.width;
  const step = (whole[2 * axis + 1] - whole[2 * axis]) / count;
  const cell = clamped(Math.floor((Math.log(value) - whole[2 * axis]) / step), 0, count - 1);
  return +rounded(Math.exp(whole[2 * axis] + (cell + 0.5) * step), 12);
}

// The values that a command gives for a place: with few digits, but in the box and clear of the region's edges.
function typed(point) {
  if (point === drawing.chosen) return point;
  if (grid) return point.map(onGrid);
  const [region] = regionAt(...point);
  const inBox = (values) => values.map((value, axis) => clamped(value, drawing.box[2 * axis], drawing.box[2 * axis + 1]));
  for (let digits = 3; digits < 16; digits++) {
    const short = inBox(point.map((value) => +rounded(value, digits)));
    const beyond = short.map((value, axis) => 2 * value - point[axis]);
    if (regionAt(...beyond)[0] === region) return short;
  }
  return inBox(point);
}

function ring(context, [lam, C], radius) {
  context.beginPath();
  context.arc(xOf(lam), yOf(C), radius, 0, 2 * Math.PI);
  strokeTwice(context);
}

function show() {
  const [lam, C] = typed(place);
  const [region, optimum] = regionAt(lam, C);
  const context = fresh(element("pointer"));
  clip(context);
  outline(context, region);
  strokeTwice(context);
  if (drawing.chosen) ring(context, drawing.chosen, 9);
  ring(context, grid ? [lam, C] : place, 3);
  [element("shown-lam").textContent, element("shown-C").textContent] = [lam, C];
  for (const name in measures) element(`shown-${name}`).textContent = written(name, measures[name][region]);
  const words = command.replace(/1\.5(\D+)2\.5(\D*)$/, (_, gap, end) => `${lam}${gap}${C}${end}`).split(" ");
  const unbroken = (word) => Object.assign(document.createElement("span"), { textContent: word });
  element("command").replaceChildren(...words.flatMap((word) => [" ", unbroken(word)]).slice(1));
  const [fixed, perLam, perC] = [...planes.subarray(3 * region, 3 * region + 3)].map((v) => rounded(+v.toFixed(9), 6));
  element("where").textContent = `The optimum there is ${fixed} + ${perLam}·lam + ${perC}·C = ${rounded(optimum, 6)}.`;
}

// The place under the pointer, or null outside the plotted area.
function pointedAt(event) {
  const [across, down] = [(event.offsetX - MARGIN.left) / width, (event.offsetY - MARGIN.top) / height];
  return Math.min(across, down) < 0 || Math.max(across, down) > 1 ? null : placeAt(across, 1 - down);
}

// Pointing only describes a model, so that the choice survives the way to its command.
function describe(event) {
  const [point, tip] = [pointedAt(event), element("tip")];
  tip.hidden = !point || event.pointerType === "touch";
  if (tip.hidden) return;
  const [region] = regionAt(...(grid ? point.map(onGrid) : point));
  const line = (name) => `${element(`shown-${name}`).previousSibling.textContent}: ${written(name, measures[name][region])}`;
  tip.textContent = Object.keys(measures).map(line).join("\n");
  tip.style.left = `${event.offsetX + (event.offsetX > width / 2 ? -14 - tip.offsetWidth : 14)}px`;
  tip.style.top = `${Math.max(event.offsetY - tip.offsetHeight - 6, 0)}px`;
}

function choose(point) {
  place = point ?? place;
  element("copy").textContent = "Copy";
  show();
}

function copy() {
  getSelection().selectAllChildren(element("command"));
  if (document.execCommand("copy")) element("copy").textContent = "Copied";
}

// Zoom about the choice, in by a factor above 1 and out by one below it.
function zoom(factor) {
  if (factor > 1 && view[1] - view[0] < DEEPEST) return;
  const ends = view.map((end, side) => Math.log(place[side >> 1]) * (1 - 1 / factor) + end / factor);
  const shift = (low) => Math.max(whole[low] - ends[low], 0) + Math.min(whole[low + 1] - ends[low + 1], 0); // into the box
  view = ends[1] - ends[0] > 0.999 * (whole[1] - whole[0]) ? whole : ends.map((end, side) => end + shift(side & 2));
  draw();
}

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ARROWS) {
    const [right, up] = ARROWS[event.key].map((sign) => sign * STEP * (event.shiftKey ? 5 : 1));
    choose(placeAt(xOf(place[0]) / width + right, 1 - yOf(place[1]) / height + up));
  } else if (["+", "=", "-"].includes(event.key)) zoom(event.key === "-" ? 1 / ZOOM : ZOOM);
  else if (event.key === "Enter") copy();
  else return;
  event.preventDefault();
}

place = drawing.chosen ?? placeAt(0.5, 0.5);
element("copy").addEventListener("click", copy);
element("pointer").addEventListener("pointermove", describe);
element("pointer").addEventListener("pointerleave", () => (element("tip").hidden = true));
element("pointer").addEventListener("click", (event) => choose(pointedAt(event)));
element("pointer").addEventListener("dblclick", () => zoom(ZOOM));
element("pointer").addEventListener("keydown", press);
element("controls").addEventListener("change", draw);
element("closer").addEventListener("click", () => zoom(ZOOM));
element("whole").addEventListener("click", () => {
  view = whole;
  draw();
});
new ResizeObserver(draw).observe(element("stage"));
