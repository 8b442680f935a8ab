// Why a unit is on or off: its field, its threshold and its active afferents, which lead back to pixels.

const LISTED = 100; // afferents of one projection, until more are asked for
const short = (number) => (number === undefined ? "not recorded" : String(Number(number.toPrecision(10))));

function visit(unit, step, trail) {
  change({ unit, trail, step, layer: unit.layer, map: unit.index });
  stage.canvas.focus({ preventScroll: true }); // the button that had the focus is about to go
}

function follow(unit, label = unitName(unit)) {
  const onclick = () => visit(unit, unit.step ?? state.step, [...state.trail, { unit: state.unit, step: state.step }]);
  return element("button", { onclick, title: unit.layer === null ? "" : meaning(layers.get(unit.layer), unit.index) }, label);
}

function pixelTable({ row, column }) {
  const { pixels, rows, columns } = shownImage(), table = element("table");
  for (let r = Math.max(row - 3, 0); r < Math.min(row + 4, rows); r++) {
    const line = table.insertRow();
    for (let c = Math.max(column - 3, 0); c < Math.min(column + 4, columns); c++) {
      const grey = arrays.get(pixels)[r * columns + c];
      const cell = element("td", { className: r === row && c === column ? "centre" : "" }, grey);
      Object.assign(cell.style, { background: `rgb(${grey} ${grey} ${grey})`, color: grey > 120 ? "black" : "white" });
      line.append(cell);
    }
  }
  return table;
}

async function afferentList(link, unit) {
  const { found, whole } = await afferents(link, unit), list = element("div", { className: "afferents" });
  found.sort((a, b) => Math.abs(b.efficacy) - Math.abs(a.efficacy));
  const count = whole ? `${found.length} on` : found.length ? `${found.length} on; others not recorded` : "not recorded";
  const each = link.kind === "random" ? "" : `, efficacy ${short(link.efficacy)}`;
  list.append(element("h3", {}, `From ${link.pre}${link.delayed ? ", a step before" : ""}${each}: ${count}`));
  const here = (one) => layers.get(unit.layer).retinotopic && one.row === unit.row && one.column === unit.column;
  const label = (one) => (here(one) ? mapName(layers.get(one.layer), one.index) : unitName(one));
  const add = (start) => {
    const buttons = found.slice(start, start + LISTED).map((one) => follow(one, label(one) + (each ? "" : ` (${short(one.efficacy)})`)));
    const more = element("button", { className: "more" }, `${found.length - start - LISTED} more…`);
    more.onclick = () => (more.remove(), add(start + LISTED)[0].focus());
    list.append(...buttons, ...(found.length > start + LISTED ? [more] : []));
    return buttons;
  };
  add(0);
  return list;
}

async function explanation(unit) {
  if (!unit) return [element("p", {}, "Click a unit of the open layer.")];
  const { index, row, column } = unit, layer = layers.get(unit.layer), name = element("h3", { id: "unit-name" }, unitName(unit));
  if (!layer) return [name, pixelTable(unit)];
  const record = recordOf(unit.layer);
  if (!record) return [name, element("p", {}, "Not recorded at this step or threshold.")];
  await Promise.all([record.on, record.field, layer.whichThreshold].map(unpack));
  const on = outputOf(record, index, row, column), field = fieldOf(record, index, row, column);
  const fact = (label, value) => element("div", {}, element("dt", {}, label), element("dd", { id: `unit-${label}` }, value));
  const facts = element("dl", {}, fact("output", ["off", "on"][on] ?? "not recorded"));
  const parts = [name, element("p", { className: "small" }, meaning(layer, index)), facts];
  if (layer.input) {
    const pixel = follow({ layer: null, index: 0, row, column });
    return [...parts, element("p", {}, "Computed from the image. Around ", pixel, ":"), pixelTable(unit)];
  }
  facts.append(fact("field", short(field)), fact("threshold", short(thresholdOf(layer, index))));
  const rule = `On if the field is above the threshold${layer.select ? ` and ${layer.select} keeps it` : ""}.`;
  const turn = layer.update ? ` It changes only in its turn, by ${layer.update}.` : "";
  const damage = layer.damaged ? " A lesion or noise may overrule that." : "";
  parts.push(element("p", { className: "small" }, (record.clamped ? "Clamped: its field does not decide." : rule + turn) + damage));
  return [...parts, ...(await Promise.all(layer.links.map((link) => afferentList(link, unit))))];
}

async function showUnit() {
  byId("unit").replaceChildren(...(await explanation(state.unit)));
  const back = ({ unit, step }, k) => element("button", { onclick: () => visit(unit, step, state.trail.slice(0, k)) }, `${unitName(unit)} ←`);
  byId("trail").replaceChildren(...state.trail.map(back));
}
