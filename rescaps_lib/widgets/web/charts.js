// Measures against the threshold. The thresholds are even in log-odds, and so is the axis.

const TICKS = [0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999];
const ALWAYS_TICKED = [0.0001, 0.01, 0.5, 0.99, 0.9999];

function thresholdTicks(thresholds) {
  const odds = (p) => Math.log(p / (1 - p));
  return TICKS.map((value) => {
    const next = thresholds.findIndex((threshold) => threshold >= value);
    const [low, high] = [next - 1, next].map((i) => odds(thresholds[i]));
    const made = tick((next - (high - odds(value)) / (high - low)) / (thresholds.length - 1), value);
    made.classList.toggle("rx-minor", !ALWAYS_TICKED.includes(value));
    return made;
  });
}

// `curves` maps a measure's name to its value at each threshold. `marks` are places to point out, and
// `go` is called with the place that is clicked. Returns the chart, and a function that moves its cursor.
function chart(thresholds, curves, top, marks, go) {
  const last = thresholds.length - 1, names = Object.keys(curves).filter((name) => !isNaN(curves[name][0]));
  const down = (value) => 1 - value / top, spot = (i, value) => `left:${percent(i / last)};top:${percent(Math.max(down(value), 0))}`;
  const kind = (name) => `rx-${name.toLowerCase()}`;
  const line = (name) => `<polyline class="${kind(name)}" points="${curves[name].map((value, i) => [i, down(value)]).join(" ")}"/>`;
  const plot = element("div", {
    className: "rx-chart",
    innerHTML: `<svg viewBox="0 0 ${last} 1" preserveAspectRatio="none" role="img"
      aria-label="${names.join(", ")} against the threshold">${names.map(line).join("")}</svg>`,
  });
  const cursor = element("i", { className: "rx-cursor" });
  const dots = names.map((name) => element("i", { className: `rx-dot ${kind(name)}` }));
  const scale = [top, top / 2].map((value) =>
    element("small", { style: `top:${percent(down(value))}` }, curves.ER && value === 1 ? "1: silence" : value.toLocaleString("en")));
  const pointers = marks.filter(({ name }) => !name || names.includes(name)).map(({ name, place, text }) => {
    const style = name ? spot(place, curves[name][place]) : `left:${percent(place / last)}`;
    const pointer = element("i", { className: name ? `rx-best ${kind(name)}` : "rx-paper", title: text, style });
    if (name) pointer.dataset.place = place;
    return pointer;
  });
  plot.append(...scale, ...pointers, cursor, ...dots);
  plot.onclick = ({ target, clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    go(+(target.dataset.place ?? clamp(Math.round((last * (clientX - left)) / width), 0, last)));
  };

  const values = Object.keys(curves).map(() => element("b"));
  const readouts = Object.keys(curves).map((name, i) => element("div", { className: kind(name) }, name, values[i]));
  const axis = element("div", { className: "rx-ticks" }, ...thresholdTicks(thresholds));
  // `place` is null where the classes have thresholds of their own, which no point of a curve stands for.
  function move(place, now) {
    Object.keys(curves).forEach((name, i) => {
      values[i].textContent = name === "Events" ? now[name].toLocaleString("en") : isNaN(now[name]) ? "–" : now[name].toFixed(2);
    });
    cursor.style = `left:${percent(place / last)}`;
    names.forEach((name, i) => (dots[i].style = spot(place, now[name])));
    for (const part of [cursor, ...dots]) part.hidden = place === null;
  }
  return { view: element("div", {}, element("div", { className: "rx-readouts" }, ...readouts), plot, axis), move };
}
