"use strict";
// Whatever comes from the results reaches the page as a text node, never as markup.
const details = JSON.parse(document.getElementById("details").textContent);
const dialog = document.querySelector("dialog");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const scrolling = (table) => html("div", { class: "scroll", tabindex: 0 }, table);
const note = (text) => html("p", { class: "note" }, text);

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("right");
  const before = heading.getAttribute("aria-sort");
  const downwards = before ? before === "ascending" : numeric && heading.textContent !== "#";
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", downwards ? "descending" : "ascending");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent.trim();
    return { row, text, number: parseFloat(text.replace(/,|^[a-z <]+/g, "")) };
  });
  const order = (a, b) => (numeric ? a.number - b.number : collator.compare(a.text, b.text));
  keyed.sort((a, b) => !a.text - !b.text || (downwards ? order(b, a) : order(a, b)));
  body.append(...keyed.map((one) => one.row));
}

function classTable({ header, body, sides }) {
  const heading = (name, at) => html("th", { class: sides[at] }, html("button", { type: "button" }, name));
  const line = (cells) => html("tr", {}, cells.map((cell, at) => html("td", { class: sides[at] }, cell)));
  return scrolling(html("table", { class: "sortable" },
    html("thead", {}, html("tr", {}, header.map(heading))), html("tbody", {}, body.map(line))));
}

function matrix({ title, names, cells }, task) {
  const label = (name, scope) => html("th", { title: name, scope }, html("span", {}, name));
  const lines = names.map((name) => html("tr", {}, label(name, "row"), names.map(() => html("td", {}))));
  const totals = names.map(() => 0);
  for (const [row, , count] of cells) totals[row] += count;
  for (const [row, column, count] of cells) {
    const shade = `rgb(var(--${row === column ? "hit" : "miss"}) / ${0.12 + (0.55 * count) / totals[row]})`;
    const about = { style: `background: ${shade}`, title: `${names[row]} as ${names[column]}` };
    filled(lines[row].cells[column + 1], about, [count.toLocaleString("en")]);
  }
  const head = html("thead", {}, html("tr", {}, html("th", {}), names.map((name) => label(name, "col"))));
  const meaning = {
    "single-label": "Rows are the true classes, and columns the predicted ones.",
    "multi-label": "Hits are on the diagonal. Elsewhere, the row's label was missed and the column's was added.",
    "tagging": "Entities with both ends right. Rows are the true types, and columns the predicted ones.",
  }[task];
  return [
    html("h3", {}, title),
    scrolling(html("table", { class: names.length > 5 ? "matrix wide" : "matrix" }, head, html("tbody", {}, lines))),
    note(`${meaning} Counts are summed over the runs.`),
  ];
}

function curve(points, key) {
  const known = points.filter((point) => key in point);
  const xs = known.map((point, at) => point.epoch ?? at);
  const ys = known.map((point) => point[key] * (key === "dev" ? 100 : 1));
  const scale = (values, from, to) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { low, high, at: (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5) };
  };
  const [x, y] = [scale(xs, 56, 306), scale(ys, 128, 26)];
  const text = (left, top, anchor, words) => svg("text", { x: left, y: top, "text-anchor": anchor }, `${words}`);
  return svg("svg", { viewBox: "0 0 320 156", role: "img", "aria-label": `${key} by epoch` },
    text(181, 12, "middle", key === "dev" ? "Dev score, %, by epoch" : `${key} by epoch`),
    svg("path", { d: "M48 20V136H314" }),
    [y.low, y.high].map((value) => text(44, y.at(value) + 4, "end", value.toPrecision(3))),
    [x.low, x.high].map((value) => text(x.at(value), 150, "middle", value)),
    svg("polyline", { points: xs.map((one, at) => `${x.at(one)},${y.at(ys[at])}`).join(" ") }),
    xs.map((one, at) => svg("circle", { cx: x.at(one), cy: y.at(ys[at]), r: 2.5 })));
}

function open(row) {
  const keys = [...new Set(row.curve.flatMap(Object.keys))].filter((key) => key !== "epoch");
  const curves = html("div", { class: "curves" }, keys.map((key) => curve(row.curve, key)));
  dialog.querySelector("h2").textContent = row.title;
  dialog.lastElementChild.replaceChildren(
    ...row.flags.map((flag) => html("p", { class: "warning" }, flag)),
    html("p", {}, row.summary),
    note(`By fold: ${row.folds.join(", ")}`),
    html("h3", {}, "Repeat it"), html("pre", {}, row.command),
    ...(keys.length ? [html("h3", {}, "Training curve of the first run"), curves] : []),
    html("h3", {}, "By class"), classTable(row.classes),
    ...row.matrices.flatMap((one) => matrix(one, row.task)));
  dialog.showModal();
  dialog.scrollTop = 0;
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest(".sortable thead th");
  const button = target.closest(".open");
  if (heading) sortBy(heading);
  else if (button) open(details[button.dataset.row]);
});

document.getElementById("filter").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll("main tbody tr")) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
});
