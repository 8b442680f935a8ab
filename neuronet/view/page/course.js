// The time course of a script: a line for each curve, the phases, and a mark at the present step.

const COURSE = { width: 1000, top: 18, bottom: 112, left: 44 };
const LINES = ["#0072B2", "#B87800", "#007A59", "#D55E00", "#A8548A", "#555555"];

function drawn(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const courseX = (step) => COURSE.left + ((step + 0.5) * (COURSE.width - COURSE.left)) / frames().length;

function buildCourse() {
  if (!recording.curves?.length) return;
  const { width, top, bottom, left } = COURSE, pitch = courseX(1) - courseX(0);
  const values = recording.curves.flatMap(([, each]) => each.filter((value) => value !== null));
  const low = Math.min(0, ...values), high = Math.max(...values) > low ? Math.max(...values) : low + 1;
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const plot = drawn("svg", { viewBox: `0 0 ${width} ${bottom + 6}`, role: "img", "aria-label": "The curves, step by step" });
  let phases = 0;
  frames().forEach(({ phase }, step) => {
    const x = courseX(step) - pitch / 2, begins = phase !== frames()[step - 1]?.phase;
    phases += begins;
    const column = drawn("rect", { x, y: top - 4, width: pitch + 0.5, height: bottom - top + 8, fill: phases % 2 ? "#f7f7f8" : "#e6e8eb" });
    column.onclick = () => change({ step });
    plot.append(column, begins ? drawn("text", { x: x + 3, y: 10 }, phase) : "");
  });
  for (const value of [low, high]) plot.append(drawn("text", { x: left - 4, y: y(value) + 4, "text-anchor": "end" }, +value.toPrecision(3)));
  const passive = { fill: "none", "stroke-width": 2, "pointer-events": "none" };
  recording.curves.forEach(([, each], k) => {
    const points = each.flatMap((value, step) => (value === null ? [] : [`${courseX(step)},${y(value)}`])).join(" ");
    plot.append(drawn("polyline", { points, stroke: LINES[k % LINES.length], ...passive }));
  });
  plot.append(drawn("line", { id: "now", y1: top - 4, y2: bottom + 4, stroke: "#1a1a1a", ...passive }));
  byId("curves").append(plot, element("div", { id: "readings" }));
  byId("course").hidden = false;
}

function showCourse() {
  if (byId("course").hidden) return;
  for (const end of ["x1", "x2"]) byId("now").setAttribute(end, courseX(state.step));
  const readings = recording.curves.map(([name, each], k) => {
    const value = each[state.step], line = element("p", {}, `${name}: ${value === null ? "none" : +value.toPrecision(3)}`);
    line.style.color = LINES[k % LINES.length];
    return line;
  });
  byId("readings").replaceChildren(...readings);
}
