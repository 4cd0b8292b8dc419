// The two drawings of a report: a function's control-flow graph, and the threads' timeline.
"use strict";

// An element with these attributes and children. Strings among the children stay text.
function make(tag, attributes, ...children) {
  const isDrawn = ["svg", "g", "path", "rect", "text", "marker"].includes(tag);
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}

const BOX = { width: 74, height: 20, across: 86, down: 42, lane: 18 };

// Puts each block below all that lead forward to it. The blocks come in reverse postorder, so one sweep does that.
// An edge that skips rows gets a slot in each, so that it runs between the boxes and not through them.
function layOut(blocks) {
  const nodes = new Map(blocks.map((block, order) => [block.name, { block, order, row: 0, parents: [], size: BOX.across }]));
  const edges = blocks.flatMap((block) =>
    [...new Set(block.successors)].map((to) => ({ from: nodes.get(block.name), to: nodes.get(to), via: [] })));
  const forward = edges.filter(({ from, to }) => from.order < to.order);
  for (const { from, to } of forward) to.row = Math.max(to.row, from.row + 1);
  const rows = [];
  const place = (node) => (rows[node.row] ??= []).push(node);
  nodes.forEach(place);
  for (const edge of forward) {
    let last = edge.from;
    while (last.row + 1 < edge.to.row) {
      last = { row: last.row + 1, parents: [last], size: BOX.lane };
      place(last);
      edge.via.push(last);
    }
    edge.to.parents.push(last);
  }
  const span = (row) => row.reduce((sum, node) => sum + node.size, 0);
  const width = rows.reduce((most, row) => Math.max(most, span(row)), 0) + 2 * BOX.down;
  const pull = (node) => node.parents.reduce((sum, parent) => sum + parent.x, 0) / (node.parents.length || 1);
  for (const row of rows) {
    let x = (width - span(row)) / 2;
    for (const node of row.sort((a, b) => pull(a) - pull(b))) {
      [node.x, node.y] = [x + node.size / 2, node.row * BOX.down + BOX.height];
      x += node.size;
    }
  }
  // An edge that goes back runs up the left of all the rows that it passes, and the longer ones run further out.
  const length = ({ from, to }) => from.row - to.row;
  edges.filter(({ from, to }) => to.order <= from.order).sort((a, b) => length(a) - length(b)).forEach((edge, rank) => {
    const passed = rows.slice(edge.to.row, edge.from.row + 1);
    edge.lane = passed.reduce((least, [first]) => Math.min(least, first.x - first.size / 2), width) - 10 - 6 * (rank % 5);
  });
  return { nodes: [...nodes.values()], edges, width, height: rows.length * BOX.down };
}

function edgePath({ from, to, via, lane }) {
  const half = BOX.height / 2;
  if (to.order <= from.order) {
    const [start, end] = [from, to].map((node) => node.x - BOX.width / 2);
    return `M${start},${from.y + 4} H${lane + half} q${-half},0 ${-half},${-4} V${to.y} q0,-4 ${half},-4 H${end}`;
  }
  let [x, y] = [from.x, from.y + half];
  let path = `M${x},${y}`;
  for (const node of [...via, to]) {
    const middle = (y + node.y - half) / 2;
    path += via.includes(node)
      ? ` C${x},${middle} ${node.x},${middle} ${node.x},${node.y - half} V${node.y + half}`
      : ` C${x},${middle} ${(x + 3 * node.x) / 4},${middle} ${node.x},${node.y - half}`;
    [x, y] = [node.x, node.y + half];
  }
  return path;
}

function drawGraph(blocks) {
  const { nodes, edges, width, height } = layOut(blocks);
  const arrow = make("marker", { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" },
    make("path", { d: "M0,0 L6,3 L0,6 z" }));
  const lines = edges.map((edge) =>
    make("path", { d: edgePath(edge), class: edge.to.order <= edge.from.order ? "back" : "", "marker-end": "url(#arrow)" }));
  const boxes = nodes.map(({ block: { name }, x, y }) =>
    make("g", { "data-name": name },
      make("rect", { x: x - BOX.width / 2, y: y - BOX.height / 2, width: BOX.width, height: BOX.height, rx: 4 }),
      make("text", { x, y: y + 4 }, name.length > 11 ? `${name.slice(1, 6)}…${name.slice(-4)}` : name.slice(1))));
  return make("svg", { width, height }, arrow, lines, boxes);
}

// One lane for the stages and one for each thread. A span is [lane, start, length, name, phase], in microseconds.
function drawTimeline(canvas, caption, spans) {
  const [LANE, LEFT] = [30, 80];
  const colours = { read: "#5b9bd5", early: "#e8963a", late: "#55a868" };
  const lanes = spans.reduce((most, [lane]) => Math.max(most, lane), 0) + 1;
  const end = spans.reduce((most, [, start, length]) => Math.max(most, start + length), 1);
  const [width, height] = [canvas.clientWidth, lanes * LANE + 20];
  const scale = (width - LEFT) / end;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const [pen, ink] = [canvas.getContext("2d"), getComputedStyle(canvas).color];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  for (const [lane, start, length, name, phase] of spans) {
    const [x, size] = [LEFT + start * scale, length * scale];
    pen.fillStyle = colours[phase] ?? "#a5adb8";
    pen.fillRect(x, lane * LANE, size > 3 ? size - 1 : size, LANE - 4);
    pen.fillStyle = "#111";
    if (size > 30 && pen.measureText(name).width + 8 < size) pen.fillText(name, x + 4, lane * LANE + 17);
  }
  pen.fillStyle = ink;
  for (let lane = 0; lane < lanes; lane++) pen.fillText(lane ? `thread ${lane}` : "stages", 0, lane * LANE + 17);
  for (let tick = 0; tick < 8; tick++) {
    pen.fillText(`| ${(end * tick / 8000).toPrecision(3)} ms`, LEFT - 2 + (end * scale * tick) / 8, height - 6);
  }
  const legend = () => caption.replaceChildren("Functions in the ",
    ...Object.entries(colours).flatMap(([phase, colour]) => [make("b", { style: `color: ${colour}` }, phase), " "]),
    "phases. Point at one for its name.");
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const time = (offsetX - LEFT) / scale;
    const found = spans.find(([lane, start, length]) => lane === Math.floor(offsetY / LANE) && start <= time && time <= start + length);
    if (found) caption.textContent = `${found[3]}: ${(found[2] / 1000).toFixed(3)} ms`;
    else legend();
  };
  legend();
}
