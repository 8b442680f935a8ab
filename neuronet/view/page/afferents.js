// Which recorded units that are on have a synapse onto a unit.

// The maps that a projection reads for a unit, and the places at which it reads them.
function reach(link, unit) {
  const pre = layers.get(link.pre), post = layers.get(unit.layer), { rows, columns } = view().image ?? {};
  const every = (count) => Array.from({ length: count }, (_, k) => k);
  let maps, offsets = [[0, 0]];
  if (link.kind === "window") {
    [maps, offsets] = [[unit.index % pre.size], link.regions[Math.floor(unit.index / pre.size)]];
  } else if (link.kind === "taps") {
    const taps = link.taps[unit.index];
    if (!taps) return null;
    [maps, offsets] = [taps[0], link.regions[taps[1]]];
  } else {
    maps = link.kind === "aligned" && pre.size === post.size ? [unit.index] : every(pre.size);
  }
  if (!pre.retinotopic) return { maps, places: [[0, 0]] };
  if (!post.retinotopic && !link.centred) return { maps, places: null }; // all of the image
  const [row, column] = post.retinotopic ? [unit.row, unit.column] : [rows >> 1, columns >> 1];
  const places = offsets.map(([r, c]) => [row + r, column + c]);
  return { maps, places: places.filter(([r, c]) => r >= 0 && c >= 0 && r < rows && c < columns) };
}

function placesIn([top, left, rows, columns]) {
  return Array.from({ length: rows * columns }, (_, k) => [top + Math.floor(k / columns), left + (k % columns)]);
}

// Gives {found, whole}; `whole` is false if some afferents were not recorded.
async function afferents(link, unit) {
  const step = state.step - (link.delayed ? 1 : 0), record = recordOf(link.pre, step), read = reach(link, unit);
  const slot = link.units ? link.units.indexOf(unit.index) : unit.index;
  if (!record || !read || slot < 0) return { found: [], whole: false };
  await Promise.all([unpack(record.on), unpack(link.codes)]);
  const size = layers.get(link.pre).size, codes = arrays.get(link.codes), found = [];
  const places = read.places ?? placesIn(record.box);
  const codeAt = (start) => (codes[start >> 3] >> (start & 7)) & (2 ** link.bits - 1);
  let whole = read.places !== null || record.whole;
  for (const index of read.maps) {
    const efficacy = codes ? link.efficacies[codeAt((slot * size + index) * link.bits)] : link.efficacy;
    if (efficacy === null) continue;
    if (slotOf(record, index) === undefined) {
      whole &&= record.whole;
      continue;
    }
    for (const [row, column] of places) {
      const on = outputOf(record, index, row, column);
      if (on) found.push({ layer: link.pre, index, row, column, efficacy, step });
      whole &&= on !== undefined;
    }
  }
  return { found, whole };
}
