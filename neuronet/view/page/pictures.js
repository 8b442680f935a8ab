// Records as pictures. A picture is {canvas, unitAt(x, y), pointOf(unit), legend}.

// Okabe and Ito's colours, and a ramp that differs in lightness, are safe for colour-blind readers.
const ON = [240, 228, 66], GAP = [70, 74, 82], MISSING = [200, 203, 208];
const RAMP = [[10, 14, 34], [0, 84, 150], [86, 180, 233], [255, 255, 255]];

function ramp(share) {
  const at = Math.min(Math.max(share, 0), 0.9999) * 3, k = Math.floor(at);
  return RAMP[k].map((low, channel) => low + (RAMP[k + 1][channel] - low) * (at - k));
}
const SHADES = Array.from({ length: 256 }, (_, k) => ramp(k / 255));
const shade = (value, low, high) => SHADES[Math.round((255 * (value - low)) / (high - low || 1))];

function painted(width, height, colourAt) {
  const canvas = element("canvas", { width, height }), image = new ImageData(width, height), data = image.data;
  for (let y = 0, k = 0; y < height; y++) {
    for (let x = 0; x < width; x++, k += 4) {
      const colour = colourAt(x, y);
      data[k] = colour[0], data[k + 1] = colour[1], data[k + 2] = colour[2], data[k + 3] = 255;
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function range(values) {
  let low = Infinity, high = -Infinity;
  for (let k = 0; k < values.length; k++) low = Math.min(low, values[k]), high = Math.max(high, values[k]);
  return [low, high];
}

// Where the units of a module lie. With three or more axes, the first two make a grid of blocks.
function layout({ shape, size, perRow }) {
  const [rows, columns] = shape.length > 2 ? shape : [1, 1], each = size / (rows * columns);
  const wide = perRow ?? (shape.length === 2 ? shape[1] : Math.ceil(Math.sqrt(each))), tall = Math.ceil(each / wide);
  const gap = shape.length > 2 ? 1 : 0, [across, down] = [wide + gap, tall + gap];
  return {
    each, width: columns * across - gap, height: rows * down - gap,
    indexAt(x, y) {
      const within = (y % down) * wide + (x % across);
      if (x % across >= wide || within >= each) return -1;
      return (Math.floor(y / down) * columns + Math.floor(x / across)) * each + within;
    },
    pointOf({ index }) {
      const block = Math.floor(index / each), within = index % each;
      return [(block % columns) * across + (within % wide), Math.floor(block / columns) * down + Math.floor(within / wide)];
    },
  };
}

function tiled(plan, colourOf) {
  return painted(plan.width, plan.height, (x, y) => {
    const index = plan.indexAt(x, y);
    return index < 0 ? GAP : colourOf(index);
  });
}

function imagePicture({ pixels, rows, columns }) {
  const grey = arrays.get(pixels);
  return {
    canvas: painted(columns, rows, (x, y) => Array(3).fill(grey[y * columns + x])),
    unitAt: (column, row) => ({ layer: null, index: 0, row, column }),
    pointOf: (unit) => [unit.column, unit.row],
    legend: "The pixels that the network was shown.",
  };
}

function modulePicture(layer, record, what) {
  const plan = layout(layer), [row, column] = record.box, on = (index) => outputOf(record, index, row, column);
  let colourOf, legend = "Yellow units are on.";
  if (what === "field") {
    const fields = arrays.get(record.field), [low, high] = range(fields);
    colourOf = (index) => shade(fields[index], low, high);
    legend = `Field from ${low / layer.scale} (dark) to ${high / layer.scale} (white).`;
  } else {
    // One unit among thousands is too small to see, so its block is tinted.
    const counts = new Int32Array(layer.size / plan.each);
    if (counts.length > 1) for (let k = 0; k < layer.size; k++) counts[Math.floor(k / plan.each)] += on(k);
    const most = 2 * range(counts)[1];
    colourOf = (index) => (on(index) ? ON : shade(counts[Math.floor(index / plan.each)], 0, most));
    if (counts.length > 1) legend += " A block is a place of the grid, and bluer the more are on.";
  }
  if (layer.retinotopic) legend += ` Recorded at x=${column} y=${row} only.`;
  const unitAt = (x, y) => (plan.indexAt(x, y) < 0 ? null : { layer: layer.name, index: plan.indexAt(x, y), row, column });
  return { canvas: tiled(plan, colourOf), unitAt, pointOf: plan.pointOf, legend };
}

function mapsPicture(layer, record, map, what) {
  const [, , rows, columns] = record.box, area = rows * columns, bits = arrays.get(record.on);
  const maps = record.maps ?? Array.from({ length: layer.size }, (_, k) => k), grey = arrays.get(shownImage().pixels);
  const ground = (x, y) => RAMP[0].map((dark) => dark + grey[y * columns + x] / 5);
  let colourAt, legend;
  if (map < 0) {
    const counts = new Int32Array(area);
    for (let byte = 0; byte < bits.length; byte++) {
      if (bits[byte]) for (let k = 8 * byte; k < 8 * byte + 8; k++) counts[k % area] += bit(bits, k);
    }
    const most = range(counts)[1];
    colourAt = (x, y) => (counts[y * columns + x] ? shade(counts[y * columns + x], -most / 2, most) : ground(x, y));
    legend = `How many of ${maps.length} recorded maps are on, up to ${most} (white).`;
  } else if (what === "field") {
    const size = record.fieldBox[2] * record.fieldBox[3], start = slotOf(record, map) * size;
    const [low, high] = range(arrays.get(record.field).subarray(start, start + size)).map((each) => each / layer.scale);
    colourAt = (x, y) => {
      const field = fieldOf(record, map, y, x);
      return outputOf(record, map, y, x) ? ON : field === undefined ? MISSING : shade(field, low, high);
    };
    legend = `Field from ${low} (dark) to ${high} (white). Yellow units are on.${size < area ? " Grey is not recorded." : ""}`;
  } else {
    colourAt = (x, y) => (outputOf(record, map, y, x) ? ON : ground(x, y));
    legend = "Yellow units are on.";
  }
  const unitAt = (column, row) => {
    const index = map >= 0 ? map : maps.find((each) => outputOf(record, each, row, column)) ?? maps[0] ?? 0;
    return { layer: layer.name, index, row, column };
  };
  const few = layer.size === 1 && record.count <= area / 50;
  const specks = few ? placesIn(record.box).filter(([y, x]) => outputOf(record, 0, y, x)).map(([y, x]) => [x, y]) : [];
  return { canvas: painted(columns, rows, colourAt), specks, unitAt, pointOf: (unit) => [unit.column, unit.row], legend };
}

// Maps that were recorded at one place only are drawn as a module.
function isModule(record) {
  return !layers.get(record.layer).retinotopic || (!record.whole && !record.maps);
}

async function pictureOf(record, map = -1, what = "on") {
  if (!record) return { canvas: painted(4, 3, () => MISSING), unitAt: () => null, legend: "Not recorded at this step or threshold." };
  const layer = layers.get(record.layer);
  if (record.field === undefined) what = "on";
  await Promise.all([unpack(record.on), what === "field" && unpack(record.field)]);
  if (isModule(record)) return modulePicture(layer, record, what);
  return mapsPicture(layer, record, layer.size === 1 && !record.maps ? 0 : map, what);
}
