// The overview, the gated window beside the ungated one, and the recorded training.

const thumbnails = new Map();

function buildOverview() {
  for (const layer of [...(view().image ? [null] : []), ...recording.layers]) {
    const name = layer ? layer.name : null, from = layer?.input ? ["image"] : layer?.links.map((link) => link.pre) ?? [];
    const parts = [element("b", {}, name ?? "image"), element("canvas"), element("span")];
    const sources = element("span", {}, from.length ? `← ${[...new Set(from)].join(", ")}` : "");
    const button = element("button", { title: layer?.about ?? "", onclick: () => openLayer(name) }, ...parts, sources);
    if (layer) button.dataset.layer = name;
    thumbnails.set(name, { button, shows: null });
    byId("overview").append(button);
  }
}

async function showOverview() {
  for (const [name, thumbnail] of thumbnails) {
    const { button } = thumbnail, record = name === null ? shownImage() : recordOf(name);
    button.setAttribute("aria-pressed", name === state.layer);
    if (thumbnail.shows === record) continue;
    const what = name === recording.gating?.layer ? "field" : "on";
    const picture = name === null ? imagePicture(record) : await pictureOf(record, -1, what);
    button.children[1].replaceWith(picture.canvas);
    if (name !== null) button.children[2].textContent = record ? `${record.count} on${record.clamped ? ", clamped" : ""}` : "not recorded";
    thumbnail.shows = record;
  }
}

async function showWindow(id, gate) {
  const frame = frames(gate).at(-1), { window: name, voters, classes, most } = recording.gating;
  const { canvas } = await pictureOf(recording.records[frame.layers[name]]), { at, votes, ranking } = view().places[gate];
  const bars = ranking.slice(0, 6).map((k) => {
    const bar = element("div", { className: "vote" }, element("span", {}, classes[k]), element("b", {}, votes[k]));
    const share = (100 * votes[k]) / most;
    bar.style.background = `linear-gradient(to right, #9fd3f2 ${share}%, #f0f1f3 ${share}%)`;
    return bar;
  });
  const heading = element("h3", {}, `${name}, ${at ? `at x=${at[1]} y=${at[0]}` : "ungated"}`);
  byId(id).replaceChildren(heading, canvas, element("h3", {}, `Vote of ${voters}, out of ${most}`), ...bars);
}

async function showTraining() {
  const lesson = recording.training[byId("lesson").value], slider = byId("presentation");
  slider.max = lesson.moments.length - 1;
  const number = Number(slider.value), moment = lesson.moments[number];
  await Promise.all([moment.states, moment.image?.pixels].map(unpack));
  const stored = arrays.get(moment.states), { low, high } = lesson;
  const canvas = tiled(layout(lesson), (index) => (stored[index] ? shade(stored[index] - 1, low, high) : MISSING));
  const words = [
    element("h3", {}, `Presentation ${number} of ${slider.max}. ${moment.caption}`),
    element("p", { id: "changes" }, `${moment.rose} synapses rose and ${moment.fell} fell.`),
    element("p", {}, `States from ${low} (dark) to ${high} (white). ${lesson.about}`),
  ];
  const shown = element("div", { className: "shown" }, moment.image ? imagePicture(moment.image).canvas : "");
  byId("synapses").replaceChildren(canvas, element("div", { className: "words" }, ...words, shown));
}
