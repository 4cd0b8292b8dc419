// A report's behaviour: a column for each pass, with changes marked, and the side panel for the chosen value and pass.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const NAME = /(%(?:"[^"]*"|[-\w.$]+))/;
const state = { shown: data.functions[0], step: 0, name: null };

// The lines of a step, each under a key that it keeps while it is the same instruction: its result, or else its text.
function linesOf(step) {
  const seen = new Map();
  const line = (text, key, kind) => {
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return { text, kind, key: `${seen.get(key)} ${key}` };
  };
  const instruction = (block) => (text, at) => {
    const isLast = at + 1 === block.insts.length;
    return line(text, text.startsWith("%") ? text.split(NAME)[1] : isLast ? `end of ${block.name}` : text, "");
  };
  return (step.lines ??= step.blocks.flatMap((block) =>
    [line(`${block.name}:`, block.name, "label"), ...block.insts.map(instruction(block))]));
}

// `text`, with each name in it ready to be clicked.
function linked(text, facts) {
  const link = (name) => make("span", { "data-name": name, title: facts[name] ?? "" }, name);
  return text.split(NAME).map((part, at) => (at % 2 ? link(part) : part));
}

// A column marks what its pass added or changed, and what the next pass will remove.
function fillColumn(column, index) {
  const { steps } = state.shown;
  const step = steps[index];
  const [before, after] = [steps[index - 1], steps[index + 1]].map((other) =>
    other && new Map(linesOf(other).map(({ key, text }) => [key, text])));
  const mark = ({ key, text }) => {
    if (before && before.get(key) !== text) return before.has(key) ? "changed" : "added";
    return after && !after.has(key) ? "doomed" : "";
  };
  column.append(make("div", { class: "line label" }, linked(`(${step.params.join(", ")})`, step.facts)));
  for (const line of linesOf(step)) {
    column.append(make("div", { class: `line ${line.kind} ${mark(line)}` }, linked(line.text, step.facts)));
  }
  highlight();
}

// A large function has many long columns, so each is filled when it first comes near the window.
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    fillColumn(target, Number(target.dataset.step));
  }
}, { root: $("columns"), rootMargin: "0px 100%" });

function highlight() {
  for (const element of document.querySelectorAll("[data-name]")) {
    element.classList.toggle("chosen", element.dataset.name === state.name);
  }
}

function showFacts() {
  const { name, shown } = state;
  const step = shown.steps[state.step];
  const known = Object.entries(step.facts).filter(([value]) => name === null || value === name);
  const definition = linesOf(step).find(({ key }) => key === `1 ${name}`);
  const none = name === null ? "Click a value to follow it through the passes." : "Nothing is known of it here.";
  $("value-title").textContent = name === null ? `Facts after ${step.pass}` : `${name} after ${step.pass}`;
  $("facts").replaceChildren(
    ...(definition ? [make("p", { style: "font: var(--mono)" }, linked(definition.text, step.facts))] : []),
    ...(name !== null && known.length ? known.map(([, facts]) => make("p", {}, facts)) : [make("p", { class: "faint" }, none)]));
  highlight();
}

function chooseStep(index) {
  const step = state.shown.steps[index];
  state.step = index;
  $("steps").querySelectorAll("button").forEach((button, at) => button.setAttribute("aria-pressed", at === index));
  $("graph-title").textContent = `Control flow after ${step.pass}`;
  $("graph").replaceChildren(drawGraph(step.blocks));
  showFacts();
}

function remarkLine({ outcome, message, pass, frames: [frame] }) {
  const place = frame ? `${frame.file}:${frame.line}:${frame.column}, ` : "";
  return make("p", { class: `remark ${outcome}` }, message, make("span", { class: "faint" }, ` (${place}${pass})`));
}

function chooseFunction(shown) {
  Object.assign(state, { shown, name: null });
  watcher.disconnect();
  const size = (step) => step.blocks.reduce((sum, block) => sum + block.insts.length, 0);
  const columns = shown.steps.map((step, index) => make("section", { class: "column", "data-step": index },
    make("h3", {}, step.pass, make("small", {}, `${index ? `${step.phase} phase, ` : ""}${size(step)} instructions`))));
  $("columns").replaceChildren(...columns);
  columns.forEach((column) => watcher.observe(column));
  $("steps").replaceChildren(...shown.steps.flatMap((step, index) => {
    const button = make("button", {}, step.pass);
    button.onclick = () => {
      columns[Math.max(index - 1, 0)].scrollIntoView({ inline: "start" });
      chooseStep(index);
    };
    return index && (index === 1 || step.phase !== shown.steps[index - 1].phase) ? [`${step.phase}:`, button] : [button];
  }));
  $("remarks").replaceChildren(...shown.remarks.map(remarkLine));
  if (!shown.remarks.length) $("remarks").append(make("p", { class: "faint" }, "None."));
  $("columns").scrollLeft = 0;
  chooseStep(Math.min(1, shown.steps.length - 1));
}

function showTime() {
  const row = (...cells) => make("tr", {}, cells.map((cell) => make("td", {}, cell)));
  const { passes, spans } = data.timings;
  const bar = (time) => make("div", { class: "bar", style: `width: ${(200 * time) / passes[0][1]}px` });
  $("pass-times").replaceChildren(...passes.map(([name, time, runs]) => row(name, `${time.toFixed(2)} ms`, `${runs} runs`, bar(time))));
  $("counts").replaceChildren(...data.counts.map(([name, count]) => row(name, count.toLocaleString("en"))));
  drawTimeline($("timeline"), $("span"), spans);
}

function chooseView(view) {
  for (const other of ["passes", "time"]) {
    $(other).hidden = other !== view;
    $(`show-${other}`).setAttribute("aria-pressed", other === view);
  }
  if (view === "time") showTime();
}

$("passes").onclick = ({ target }) => {
  const [named, column] = [target.closest("[data-name]"), target.closest(".column")];
  if (named) state.name = named.dataset.name === state.name ? null : named.dataset.name;
  if (column) chooseStep(Number(column.dataset.step));
  else if (named) showFacts();
  if (named?.closest("#graph")) $("columns").children[state.step].querySelector(".label .chosen")?.scrollIntoView({ block: "center", inline: "nearest" });
};
$("show-passes").onclick = () => chooseView("passes");
$("show-time").onclick = () => chooseView("time");
window.onresize = () => $("time").hidden || showTime();
$("function").onchange = ({ target }) => {
  chooseView("passes");
  chooseFunction(data.functions[target.selectedIndex]);
};

document.title = `midge: ${data.input}`;
$("input").textContent = data.input;
$("function").replaceChildren(...data.functions.map(({ name }) => make("option", {}, name)));
$("function").hidden = $("show-passes").hidden = !state.shown;
if (state.shown) chooseFunction(state.shown);
else chooseView("time");
