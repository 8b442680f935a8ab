// The controls. Every change of state redraws the page, one drawing at a time.

let drawing = Promise.resolve(), waiting = 0, pending = {};

// Of changes that come faster than they can be drawn, only the last is.
function change(changes) {
  pending = { ...pending, ...changes };
  waiting++;
  document.body.setAttribute("aria-busy", true);
  drawing = drawing.then(async () => {
    if (--waiting) return;
    const now = pending;
    pending = {};
    await redraw(now);
    if (!waiting) document.body.setAttribute("aria-busy", false);
  }).catch((error) => {
    byId("caption").textContent = `The page failed: ${error}`;
    console.error(error);
  });
}

function openLayer(layer) {
  change({ layer, map: -1, what: layer === recording.gating?.layer ? "field" : "on", unit: null, trail: [] });
}

function gateAt(gate) {
  const { at } = view().places[gate], chosen = at && state.layer === recording.gating.layer;
  const unit = chosen ? { layer: state.layer, index: 0, row: at[0], column: at[1] } : state.unit;
  change({ gate, step: frames(gate).length - 1, unit, trail: [] });
}

function offer(id, options, value) {
  const select = byId(id), key = JSON.stringify(options);
  if (select.offered !== key) select.replaceChildren(...options.map(([each, label]) => new Option(label, each)));
  Object.assign(select, { offered: key, value });
  select.parentElement.hidden = options.every(([, label]) => !label);
}

const numbered = (items) => items.map((item, k) => [k, item.label]);

function showControls(record) {
  offer("cue", numbered(view().runs), state.cue);
  offer("view", numbered(recording.views), state.view);
  offer("gate", numbered(view().places ?? []), state.gate);
  const layer = layers.get(state.layer), { sweep } = run(), several = record && !isModule(record) && layer.size > 1;
  const maps = several ? record.maps ?? Array.from({ length: layer.size }, (_, k) => k) : [];
  if (!maps.includes(state.map)) state.map = -1;
  const named = maps.map((k) => [k, `${mapName(layer, k)} ${meaning(layer, k)}`]);
  offer("map", several ? [[-1, "all"], ...named] : [], state.map);
  byId("what").value = state.what;
  byId("what").parentElement.hidden = record?.field === undefined || (several && state.map < 0);
  Object.assign(byId("step"), { max: frames().length - 1, value: state.step });
  byId("step").parentElement.hidden = frames().length < 2;
  byId("threshold").parentElement.hidden = !sweep?.counts;
  if (sweep?.counts) {
    const value = state.threshold ?? sweep.own;
    Object.assign(byId("threshold"), { min: 0, max: sweep.counts.length - 1, value });
    byId("threshold-name").textContent = `Threshold of ${recording.gating.layer}`;
    byId("threshold-value").textContent = value;
  }
  byId("caption").textContent = `Step ${state.step + 1} of ${frames().length}. ${frames()[state.step].caption}`;
  byId("layer-name").textContent = layer ? layer.name + (layer.about ? `: ${layer.about}` : "") : "The image";
}

async function redraw(changes) {
  if (("layer" in changes && changes.layer !== state.layer) || "view" in changes) fit();
  Object.assign(state, changes);
  const swept = recording.records[run().steps.at(-1).layers[recording.gating?.layer]];
  await Promise.all([shownImage()?.pixels, run().sweep?.order, swept?.on].map(unpack));
  const record = state.layer === null ? undefined : recordOf(state.layer);
  showControls(record);
  stage.picture = state.layer === null ? imagePicture(shownImage()) : await pictureOf(record, state.map, state.what);
  const rings = gatePlaces().length ? " Click an orange ring to gate that place." : "";
  byId("legend").textContent = stage.picture.legend + rings;
  if ("unit" in changes) reveal();
  drawStage();
  await Promise.all([showUnit(), showOverview(), recording.training.length && "lesson" in changes && showTraining()]);
  showCourse();
  if (view().places && "gate" in changes) await Promise.all([showWindow("gated", state.gate), showWindow("ungated", 0)]);
}

function start() {
  const listen = (id, act) => (byId(id).oninput = (event) => act(Number(event.target.value)));
  const cued = () => run().steps.length - 1, firstGate = (k) => (recording.views[k].places?.length > 1 ? 1 : 0);
  listen("cue", (cue) => change({ cue, threshold: null, step: cued(), trail: [] }));
  listen("view", (k) => change({ view: k, gate: firstGate(k), unit: null, trail: [] }));
  listen("gate", gateAt);
  listen("threshold", (threshold) => change({ threshold, step: cued() }));
  listen("step", (step) => change({ step }));
  listen("map", (map) => change({ map, unit: map >= 0 && state.unit ? { ...state.unit, index: map } : state.unit }));
  listen("what", () => change({ what: byId("what").value }));
  for (const id of ["lesson", "presentation"]) listen(id, () => change({ lesson: true }));
  offer("lesson", numbered(recording.training), 0);
  byId("presentation").max = byId("presentation").value = 1e6;
  byId("learning").hidden = !recording.training.length;
  byId("gating").hidden = !view().places;
  byId("notes").append(...recording.notes.map((note) => element("li", {}, note)));
  buildOverview();
  buildCourse();
  change({ layer: recording.layers.at(-1).name, gate: firstGate(0), lesson: true, ...recording.opening });
}

start();
