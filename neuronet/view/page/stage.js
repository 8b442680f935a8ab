// The open layer: zoom, pan, and choosing a unit by pointer or keyboard.

const stage = { canvas: byId("stage"), picture: null, zoom: 1, x: 0.5, y: 0.5, drag: null };

// The size of a unit on the screen, and where the picture's corner lies.
function placement() {
  const { width, height } = stage.picture.canvas, { clientWidth, clientHeight } = stage.canvas;
  const size = stage.zoom * Math.min(clientWidth / width, clientHeight / height);
  return { size, left: clientWidth / 2 - stage.x * width * size, top: clientHeight / 2 - stage.y * height * size };
}

const gatePlaces = () => (state.layer === recording.gating?.layer ? view().places ?? [] : []);
const cursor = () => (state.unit?.layer === state.layer ? stage.picture.pointOf?.(state.unit) : undefined);

function drawStage() {
  if (!stage.picture) return;
  const { canvas } = stage, source = stage.picture.canvas, { size, left, top } = placement();
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(source, left, top, source.width * size, source.height * size);
  if (size >= 14) {
    pen.fillStyle = "#80808060"; // lines between the units, once there is room for them
    for (let x = 1; x < source.width; x++) pen.fillRect(left + x * size, top, 1, source.height * size);
    for (let y = 1; y < source.height; y++) pen.fillRect(left, top + y * size, source.width * size, 1);
  }
  const outline = (x, y, radius, colour, round) => {
    const [cx, cy] = [left + (x + 0.5) * size, top + (y + 0.5) * size];
    pen.beginPath();
    if (round) pen.arc(cx, cy, radius, 0, 2 * Math.PI);
    else pen.rect(cx - radius, cy - radius, 2 * radius, 2 * radius);
    for ([pen.strokeStyle, pen.lineWidth] of [["black", 4], [colour, 2]]) pen.stroke();
  };
  // A lone unit is a speck on a projector.
  for (const [x, y] of stage.picture.specks ?? []) outline(x, y, Math.max(size / 2, 4), "#f0e442", false);
  gatePlaces().forEach((place, k) => {
    if (!place.at) return;
    outline(place.at[1], place.at[0], size / 2 + 11, "#e69f00", true);
    if (k === state.gate) outline(place.at[1], place.at[0], size / 2 + 16, "#e69f00", true);
  });
  if (cursor()) outline(...cursor(), size / 2 + 5, "white", false);
}

function zoomBy(factor, point = cursor()) {
  const { width, height } = stage.picture.canvas, before = stage.zoom;
  stage.zoom = Math.min(Math.max(before * factor, 1), Math.max(width, height) / 4 + 1);
  const [x, y] = point ? [(point[0] + 0.5) / width, (point[1] + 0.5) / height] : [stage.x, stage.y];
  [stage.x, stage.y] = [x + ((stage.x - x) * before) / stage.zoom, y + ((stage.y - y) * before) / stage.zoom];
  if (stage.zoom === 1) fit();
  drawStage();
}

const fit = () => Object.assign(stage, { zoom: 1, x: 0.5, y: 0.5 });

// Pan, if the chosen unit is out of sight.
function reveal() {
  if (!cursor()) return;
  const [x, y] = cursor(), { size, left, top } = placement(), { width, height } = stage.picture.canvas;
  const [cx, cy] = [left + (x + 0.5) * size, top + (y + 0.5) * size];
  if (cx < 0 || cx > stage.canvas.clientWidth) stage.x = (x + 0.5) / width;
  if (cy < 0 || cy > stage.canvas.clientHeight) stage.y = (y + 0.5) / height;
}

function pointed(event) {
  const { size, left, top } = placement(), box = stage.canvas.getBoundingClientRect();
  return [Math.floor((event.clientX - box.left - left) / size), Math.floor((event.clientY - box.top - top) / size)];
}

function choose(x, y) {
  const { width, height } = stage.picture.canvas;
  const unit = x >= 0 && y >= 0 && x < width && y < height && stage.picture.unitAt(x, y);
  if (unit) change({ unit, trail: [] });
  return Boolean(unit);
}

// Gate the nearest marked place within `radius` units.
function gateNear(x, y, radius) {
  const distances = gatePlaces().map(({ at }) => (at ? Math.hypot(at[1] - x, at[0] - y) : Infinity));
  const least = Math.min(...distances);
  if (least <= radius) gateAt(distances.indexOf(least));
  return least <= radius;
}

function nextOn() {
  const record = recordOf(state.layer), { width, height } = stage.picture.canvas, [x, y] = cursor() ?? [-1, 0];
  for (let k = 1; record && k <= width * height; k++) {
    const at = (y * width + x + k) % (width * height), unit = stage.picture.unitAt(at % width, Math.floor(at / width));
    if (unit && outputOf(record, unit.index, unit.row, unit.column)) return change({ unit, trail: [] });
  }
}

stage.canvas.onpointerdown = (event) => {
  stage.drag = { from: [event.clientX, event.clientY], x: stage.x, y: stage.y, moved: false };
  stage.canvas.setPointerCapture(event.pointerId);
};
stage.canvas.onpointermove = (event) => {
  if (!stage.drag) return;
  const { drag } = stage, [dx, dy] = [event.clientX - drag.from[0], event.clientY - drag.from[1]];
  if (!(drag.moved ||= Math.hypot(dx, dy) > 4)) return;
  const { size } = placement(), { width, height } = stage.picture.canvas;
  stage.x = Math.min(Math.max(drag.x - dx / size / width, 0), 1);
  stage.y = Math.min(Math.max(drag.y - dy / size / height, 0), 1);
  drawStage();
};
stage.canvas.onpointerup = (event) => {
  const clicked = stage.drag && !stage.drag.moved;
  stage.drag = null;
  if (clicked && !gateNear(...pointed(event), 0.5 + 12 / placement().size)) choose(...pointed(event));
};
stage.canvas.onwheel = (event) => {
  event.preventDefault();
  zoomBy(event.deltaY < 0 ? 1.25 : 0.8, pointed(event));
};
stage.canvas.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { width, height } = stage.picture.canvas, [x, y] = cursor() ?? [width >> 1, height >> 1];
  const move = (dx, dy) => {
    if (!cursor()) return choose(x, y) || choose(x + 1, y + 1) || choose(0, 0); // the middle may be a gap
    let far = event.shiftKey ? 10 : 1;
    while (!choose(x + dx * far, y + dy * far) && far < Math.max(width, height)) far++; // across the gaps between blocks
  };
  const action = {
    ArrowLeft: () => move(-1, 0), ArrowRight: () => move(1, 0), ArrowUp: () => move(0, -1), ArrowDown: () => move(0, 1),
    "+": () => zoomBy(1.5), "=": () => zoomBy(1.5), "-": () => zoomBy(1 / 1.5), 0: () => zoomBy(0),
    n: nextOn, N: nextOn, Enter: () => gateNear(x, y, 2) || choose(x, y),
  }[event.key];
  if (action) event.preventDefault(), action();
};
byId("closer").onclick = () => zoomBy(1.5);
byId("farther").onclick = () => zoomBy(1 / 1.5);
byId("fit").onclick = () => zoomBy(0);
new ResizeObserver(drawStage).observe(stage.canvas);
