// Draws only the rows in view, so a frame costs the same however long the trace is.

/** @typedef {{address: string, text: string, place: string, source: string}} Code */
/**
 * @typedef {object} Step
 * @property {Code} code
 * @property {number[]} cycles When each stage starts, and when the last one ends.
 * @property {number | undefined} waitedFor
 * @property {boolean} critical
 * @property {{cause: string, cycles: number}[]} stalls
 */

// Okabe and Ito's colours, which also differ in lightness.
const STAGES = [
  { name: "fetch and decode", colour: "#56b4e9" },
  { name: "waiting to start", colour: "#f0e442" },
  { name: "executing", colour: "#d55e00" },
  { name: "waiting to commit", colour: "#dddddd" },
  { name: "commit", colour: "#003f66" },
];
const ROW = 16;
const AXIS = 36;
const GUTTER = 310;
const LONG_STALL = 8;
const PASS_COLOUR = "#d9f2e6";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * @param {{code: Code[], causes: string[], steps: number[][]}} data
 * @returns {Step[]}
 */
function unpack(data) {
  let fetch = 0;
  return data.steps.map((packed, index) => {
    fetch += packed[1];
    const cycles = [fetch];
    for (const length of [...packed.slice(2, 6), 1]) cycles.push(cycles[cycles.length - 1] + length);
    const stalls = [];
    for (let at = 8; at < packed.length; at += 2) {
      stalls.push({ cause: data.causes[packed[at]], cycles: packed[at + 1] });
    }
    const waitedFor = packed[6] > 0 ? index - packed[6] : undefined;
    return { code: data.code[packed[0]], cycles, waitedFor, critical: packed[7] === 1, stalls };
  });
}

const data = JSON.parse(element("data", HTMLScriptElement).text);
const steps = unpack(data);
/** @type {number} The first row's place in the run, by which the user knows it. */
const firstNumber = data.first;
/** @type {{start: number, end: number} | undefined} The rows of one pass of the hot loop. */
const pass = data.pass ? { start: data.pass.start - firstNumber, end: data.pass.end - firstNumber } : undefined;
const scroller = element("scroller", HTMLDivElement);
const canvas = element("pipeline", HTMLCanvasElement);
const tooltip = element("tooltip", HTMLDivElement);
const goTo = element("go", HTMLInputElement);
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

const view = {
  /** Times the scale at which the rows in view just fit. */
  zoom: 1,
  /** Cycles by which the user has dragged the view. */
  pan: 0,
  pixelsPerCycle: 1,
  /** @type {MouseEvent | undefined} */
  pointer: undefined,
  /** @type {number | undefined} */
  marked: undefined,
  frameAsked: false,
};

/** @returns {number} */
function firstRow() {
  return Math.max(0, Math.min(steps.length - 1, Math.round(scroller.scrollTop / ROW)));
}

/** @returns {number | undefined} */
function hoveredRow() {
  const y = view.pointer ? view.pointer.clientY - canvas.getBoundingClientRect().top - AXIS : -1;
  const row = firstRow() + Math.floor(y / ROW);
  return y >= 0 && row < steps.length ? row : undefined;
}

/**
 * @param {number} first The cycle at the left edge.
 * @param {(cycle: number) => number} x
 */
function drawAxis(first, x) {
  const least = 70 / view.pixelsPerCycle;
  const decade = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  const spacing = decade * ([1, 2, 5].find((times) => times * decade >= least) ?? 10);
  pen.fillStyle = "#222";
  pen.fillText("cycle", GUTTER + 4, 10);
  const start = Math.max(0, Math.ceil(first / spacing) * spacing);
  for (let cycle = start; x(cycle) < scroller.clientWidth; cycle += spacing) {
    pen.fillStyle = "#e8e8e8";
    pen.fillRect(x(cycle), AXIS - 16, 1, scroller.clientHeight);
    pen.fillStyle = "#222";
    pen.fillText(String(cycle), x(cycle) + 3, AXIS - 9);
  }
}

/**
 * @param {Step} step
 * @param {number} y
 * @param {(cycle: number) => number} x
 */
function drawStages(step, y, x) {
  STAGES.forEach((stage, index) => {
    const [start, end] = [step.cycles[index], step.cycles[index + 1]];
    if (end === start) return;
    pen.fillStyle = stage.colour;
    pen.fillRect(x(start), y + 1, Math.max(1, x(end) - x(start)), ROW - 2);
  });
}

/**
 * @param {number} row
 * @param {number} y
 */
function drawLabel(row, y) {
  const step = steps[row];
  const label = `${step.critical ? "●" : " "}${String(firstNumber + row).padStart(8)}  ${step.code.text}`;
  if (pass && row >= pass.start && row < pass.end) {
    pen.fillStyle = PASS_COLOUR;
    pen.fillRect(0, y, GUTTER - 4, ROW);
  }
  pen.fillStyle = "#222";
  pen.fillText(label, 4, y + ROW / 2, GUTTER - 10);
}

function draw() {
  view.frameAsked = false;
  const [width, height] = [scroller.clientWidth, scroller.clientHeight];
  const top = firstRow();
  const rows = steps.slice(top, top + Math.ceil((height - AXIS) / ROW));
  if (rows.length === 0) return;
  const [earliest, latest] = [rows[0].cycles[0], rows[rows.length - 1].cycles[5]];
  // Scales in steps, so that it holds still while the rows scroll.
  const fitting = Math.max(40, width - GUTTER - 10) / (latest - earliest + 1);
  view.pixelsPerCycle = view.zoom * Math.min(24, 2 ** (Math.floor(2 * Math.log2(fitting)) / 2));
  const first = earliest + view.pan;
  const x = (/** @type {number} */ cycle) => Math.round(GUTTER + (cycle - first) * view.pixelsPerCycle);
  const y = (/** @type {number} */ row) => AXIS + (row - top) * ROW;

  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.font = "12px monospace";
  pen.textBaseline = "middle";
  pen.clearRect(0, 0, width, height);
  drawAxis(first, x);
  rows.forEach((step, offset) => drawStages(step, y(top + offset), x));
  pen.clearRect(0, 0, GUTTER, height);
  pen.fillStyle = "#222";
  pen.fillText("instruction (● on the critical path)", 4, AXIS - 9);
  rows.forEach((_, offset) => drawLabel(top + offset, y(top + offset)));

  const hovered = hoveredRow();
  const chosen = hovered ?? view.marked;
  for (const row of chosen === undefined ? [] : [chosen, steps[chosen].waitedFor]) {
    if (row === undefined || row < top) continue;
    pen.setLineDash(row === chosen ? [] : [3, 3]);
    pen.strokeRect(0.5, y(row) + 0.5, width - 1, ROW - 1);
  }
  showTooltip(hovered);
  element("status", HTMLParagraphElement).textContent =
    `Instructions ${firstNumber + top} to ${firstNumber + top + rows.length - 1}, of ${steps.length} ` +
    `recorded from ${firstNumber}. Point at one for its ` +
    "stalls and source line; drag to move along the cycles; Ctrl and the wheel zoom.";
}

/**
 * @param {number} row
 * @returns {string}
 */
function describe(row) {
  const { code, cycles, stalls, waitedFor, critical } = steps[row];
  const lines = [
    `${firstNumber + row}  ${code.address}  ${code.text}${critical ? "  (on the critical path)" : ""}`,
    `${code.place}  ${code.source}`,
    `fetch ${cycles[0]}, start ${cycles[2]}, result ${cycles[3]}, commit ${cycles[4]}`,
    ...stalls.map((stall) => `stalled ${stall.cycles} ${stall.cycles === 1 ? "cycle" : "cycles"}: ${stall.cause}`),
  ];
  if (stalls.length === 0) lines.push("no stall");
  if (waitedFor !== undefined) lines.push(`waited for ${firstNumber + waitedFor}: ${steps[waitedFor].code.text}`);
  return lines.join("\n");
}

/** @param {number | undefined} row */
function showTooltip(row) {
  tooltip.hidden = row === undefined;
  if (row === undefined || !view.pointer) return;
  tooltip.textContent = describe(row);
  const { clientX, clientY } = view.pointer;
  tooltip.style.left = "0";
  const [width, height] = [tooltip.offsetWidth, tooltip.offsetHeight];
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - width - 20))}px`;
  tooltip.style.top = `${clientY + height + 20 < innerHeight ? clientY + 16 : clientY - height - 12}px`;
}

function redraw() {
  if (!view.frameAsked) requestAnimationFrame(draw);
  view.frameAsked = true;
}

function resize() {
  const [width, height] = [scroller.clientWidth, scroller.clientHeight];
  element("extent", HTMLDivElement).style.height = `${Math.max(height, AXIS + (steps.length + 1) * ROW)}px`;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  redraw();
}

/** @param {number} factor */
function zoom(factor) {
  view.zoom = Math.max(1 / 8, Math.min(4096, view.zoom * factor));
  redraw();
}

/** @param {number} row */
function show(row) {
  view.marked = Math.max(0, Math.min(steps.length - 1, Math.floor(row) || 0));
  view.pan = 0;
  scroller.scrollTop = (view.marked - 3) * ROW;
  redraw();
}

/** Finds the next instruction that kept commit waiting, from the start again if there is none. */
function nextLongStall() {
  const isLong = (/** @type {Step} */ step, /** @type {number} */ row) =>
    row > 0 && step.cycles[4] - steps[row - 1].cycles[4] >= LONG_STALL;
  const from = view.marked ?? firstRow();
  const later = steps.findIndex((step, row) => row > from && isLong(step, row));
  const row = later >= 0 ? later : steps.findIndex(isLong);
  if (row < 0) {
    element("status", HTMLParagraphElement).textContent = `Nothing holds commit for ${LONG_STALL} cycles.`;
    return;
  }
  jumpTo(row);
}

/** @param {number} row */
function jumpTo(row) {
  goTo.value = String(firstNumber + row);
  show(row);
}

for (const stage of STAGES) {
  const swatch = document.createElement("span");
  swatch.style.background = stage.colour;
  element("legend", HTMLUListElement).appendChild(document.createElement("li")).append(swatch, stage.name);
}
canvas.addEventListener("mousemove", (event) => {
  if (event.buttons === 1) view.pan -= event.movementX / view.pixelsPerCycle;
  view.pointer = event;
  redraw();
});
canvas.addEventListener("mouseleave", () => {
  view.pointer = undefined;
  redraw();
});
canvas.addEventListener("wheel", (event) => {
  if (event.ctrlKey) {
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8);
  } else if (event.deltaX !== 0) {
    view.pan += event.deltaX / view.pixelsPerCycle;
    redraw();
  }
}, { passive: false });
scroller.addEventListener("scroll", redraw);
goTo.addEventListener("input", () => show(goTo.valueAsNumber - firstNumber));
element("zoom-in", HTMLButtonElement).addEventListener("click", () => zoom(2));
element("zoom-out", HTMLButtonElement).addEventListener("click", () => zoom(0.5));
element("next-stall", HTMLButtonElement).addEventListener("click", nextLongStall);
new ResizeObserver(resize).observe(scroller);
goTo.min = goTo.value = String(firstNumber);
element("hot-loop", HTMLButtonElement).hidden = !pass;
if (pass) {
  element("hot-loop", HTMLButtonElement).addEventListener("click", () => jumpTo(pass.start));
  // Nothing scrolls until it has its height.
  resize();
  jumpTo(pass.start);
}
