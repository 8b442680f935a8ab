"use strict";
// Looking things up in the recording. Every field and output here was read from the simulator.

const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);
const layers = new Map(recording.layers.map((layer) => [layer.name, layer]));
const TYPES = { bits: Uint8Array, uint8: Uint8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array };
const arrays = new Map();

// A layer of null is the image. A unit is {layer, index, row, column}; a module's row and column are 0.
const state = { view: 0, cue: 0, gate: 0, step: 0, threshold: null, layer: null, map: -1, what: "on", unit: null, trail: [] };

async function unpack(number) {
  if (number == null || arrays.has(number)) return;
  const [kind, text] = recording.arrays[number];
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = letters.charCodeAt(k);
  const reader = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  arrays.set(number, new TYPES[kind](await new Response(reader).arrayBuffer()));
}

const view = () => recording.views[state.view];
const run = () => view().runs[state.cue];
const frames = (gate = state.gate) => [...run().steps, ...(run().gates?.[gate] ?? [])];
const shownImage = () => frames()[state.step]?.image ?? view().image; // a script shows one after another
const bit = (bits, k) => (bits[k >> 3] >> (k & 7)) & 1;
const dragged = (step) => state.threshold !== null && step === run().sweep?.step && state.threshold !== run().sweep.own;

// The record of a layer at a step, if there is one.
function recordOf(name, step = state.step) {
  const record = recording.records[frames()[step]?.layers[name]];
  if (!dragged(step)) return record;
  if (name === recording.gating.layer) return swept(record);
  return recording.gating.downstream.includes(name) ? undefined : record;
}

// The sweep lists the units in the order in which a falling threshold lets them on, and how many at each.
function swept(record) {
  const { order, counts } = run().sweep, count = counts[state.threshold];
  const bits = new Uint8Array(arrays.get(record.on).length);
  for (const k of arrays.get(order).subarray(0, count)) bits[k >> 3] |= 1 << (k & 7);
  arrays.set("swept", bits);
  return { ...record, on: "swept", count };
}

function slotOf(record, index) {
  if (!record.maps) return index;
  record.slots ??= new Map(record.maps.map((map, slot) => [map, slot]));
  return record.slots.get(index);
}

function position(record, [top, left, rows, columns], index, row, column) {
  const slot = slotOf(record, index), r = row - top, c = column - left;
  return slot === undefined || r < 0 || c < 0 || r >= rows || c >= columns ? -1 : (slot * rows + r) * columns + c;
}

// These two give undefined for what was not recorded.
function outputOf(record, index, row, column) {
  const k = position(record, record.box, index, row, column);
  return k >= 0 ? bit(arrays.get(record.on), k) : record.whole ? 0 : undefined;
}

function fieldOf(record, index, row, column) {
  const k = record.field === undefined ? -1 : position(record, record.fieldBox, index, row, column);
  return k < 0 ? undefined : arrays.get(record.field)[k] / layers.get(record.layer).scale;
}

function thresholdOf(layer, index) {
  if (layer.name === recording.gating?.layer) return dragged(state.step) ? state.threshold : run().sweep.own;
  return layer.thresholds[layer.whichThreshold === null ? 0 : arrays.get(layer.whichThreshold)[index]];
}

function indices(shape, index) {
  return shape.map((size, axis) => Math.floor(index / shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % size);
}

function mapName(layer, index) {
  return layer.name + (layer.shape.length ? `[${indices(layer.shape, index).join(", ")}]` : "");
}

function unitName({ layer: name, index, row, column }) {
  const layer = layers.get(name), place = `x=${column} y=${row}`;
  return !layer ? `pixel ${place}` : mapName(layer, index) + (layer.retinotopic ? ` ${place}` : "");
}

const meaning = (layer, index) => layer.names?.[index % layer.names.length] ?? "";

// Text goes in only as text nodes, so no name is ever read as markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
