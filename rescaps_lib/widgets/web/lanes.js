// A stretch of one recording: its log-mels, a lane for each class, and the time axis.
// A lane's x is in seconds. Its y is in pixels: the score on top, then the reference, then the detections.

const COLUMNS = 700; // steps across a lane, however long the stretch
const LANE = 46, FLOOR = 31, SCORE_HEIGHT = 28, FEWEST_LEVELS = 24;
const LANES_ALWAYS_DRAWN = 12;
const TICK_SECONDS = [0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const LAYERS = ["hit", "miss", "false-alarm", "raw", "score", "level", "reference", "detected"];

// Users' text goes into the page only through this, and so stays text.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const percent = (share) => `${100 * share}%`;
const tick = (share, text) => element("div", { style: `--share:${share}` }, element("i"), element("span", {}, text));
const box = (from, to, top, height) => `M${from} ${top}H${to}v${height}H${from}z`;

class Lanes {
  constructor(root, data) {
    Object.assign(this, { root, data });
    const paths = LAYERS.map((layer) => `<path class="rx-${layer}"/>`).join("");
    const picture = `<svg height="${LANE}" preserveAspectRatio="none" aria-hidden="true">${paths}</svg>`;
    this.rows = data.classes.map((label, k) => {
      const track = element("div", { className: "rx-track", innerHTML: picture });
      track.dataset.k = k;
      const name = element("span", {}, ...label.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]));
      return element("div", { className: "rx-row" }, element("div", { className: "rx-name", title: label }, name), track);
    });
    root.querySelector(".rx-lanes").append(...this.rows);
  }

  // What the threshold does not change. `levels` are after the post-processing, and `raw` before it.
  show(clip, levels, raw, start, end) {
    const { classes, frameSeconds } = this.data;
    const first = Math.floor(start / frameSeconds);
    const after = Math.min(Math.ceil(end / frameSeconds), levels.length / classes.length);
    const stride = Math.max(Math.ceil((after - first) / COLUMNS), 1);
    const columns = range(Math.max(Math.ceil((after - first) / stride), 0)).map((i) => first + i * stride);
    const peaksOf = (values, k) => columns.map((from) => {
      let peak = 0;
      for (let t = from; t < Math.min(from + stride, after); t++) peak = Math.max(peak, values[t * classes.length + k]);
      return peak;
    });
    this.edges = [...columns, after].map((frame) => +Math.min(frame * frameSeconds, clip.seconds).toFixed(6));
    // The lanes span only the levels that this recording reaches, or a modest network's scores would look flat.
    clip.span ??= raw.reduce(([low, high], level) => [Math.min(low, level), Math.max(high, level)], [Infinity, 0]);
    const low = clip.span[0] - 1, high = Math.max(clip.span[1] + 1, low + FEWEST_LEVELS);
    this.height = (level) => +(FLOOR - SCORE_HEIGHT * clamp((level - low) / (high - low), 0, 1)).toFixed(2);
    const outline = (peaks) => peaks.map((peak, i) => `V${this.height(peak)}H${this.edges[i + 1]}`).join("");
    Object.assign(this, { clip, start, end, peaks: classes.map((_, k) => peaksOf(levels, k)) });

    this.rows.forEach((row, k) => {
      row.querySelector("svg").setAttribute("viewBox", `${start} 0 ${end - start} ${LANE}`);
      this.draw(k, "score", `M${this.edges[0]} ${FLOOR}${outline(this.peaks[k])}V${FLOOR}`);
      this.draw(k, "raw", raw === levels ? "" : `M${this.edges[0]} ${FLOOR}${outline(peaksOf(raw, k))}`);
      const own = (clip.reference ?? []).filter(([, , label]) => label === classes[k]);
      this.draw(k, "reference", own.map(([onset, offset]) => box(onset, offset, FLOOR + 2, 4)).join(""));
    });
    const highest = this.peaks.map((peaks) => Math.max(...peaks));
    this.always = range(classes.length).sort((a, b) => highest[b] - highest[a]).slice(0, LANES_ALWAYS_DRAWN);
    this.showLogMels();
    this.showAxis();
  }

  showLogMels() {
    const { clip: { sound }, start, end } = this, span = end - start;
    const whole = sound?.overview && span > sound.tiles[0][1];
    const tiles = (whole ? [sound.overview] : (sound?.tiles ?? [])).filter(([from, length]) => from < end && from + length > start);
    const place = (from, length) => `left:${percent((from - start) / span)};width:${percent(length / span)}`;
    this.root.querySelector(".rx-log-mels").hidden = !sound;
    this.root.querySelector(".rx-log-mels .rx-track").replaceChildren(
      ...tiles.map(([from, length, url]) => element("i", { style: `${place(from, length)};background-image:url(${url})` })),
    );
  }

  showAxis() {
    const { clip, start, end } = this, step = TICK_SECONDS.find((seconds) => (end - start) / seconds <= 5.5) ?? 7200;
    const times = range(7).map((i) => (Math.ceil(start / step) + i) * step).filter((time) => time <= end + 1e-9);
    const text = (time) => (clip.seconds < 1 ? `${+time.toFixed(2)} s` : clock(time, step < 1 ? 1 : 0));
    this.root.querySelector(".rx-times").replaceChildren(...times.map((time) => tick((time - start) / (end - start), text(time))));
  }

  // What the threshold does change. Returns how many of the clip's segments are of each kind.
  mark(at, segments, truth) {
    const tally = { hit: 0, miss: 0, "false-alarm": 0 };
    this.rows.forEach((row, k) => {
      let bars = "", from = null;
      [...this.peaks[k], 0].forEach((peak, i) => {
        if (peak > at[k]) from ??= this.edges[i];
        else if (from !== null) [bars, from] = [bars + box(from, this.edges[i], FLOOR + 8, 5), null];
      });
      const cells = { hit: "", miss: "", "false-alarm": "" };
      for (let second = 0; truth && second < this.clip.seconds; second++) {
        const i = (this.clip.firstSegment + second) * at.length + k, said = segments[i] > at[k];
        const kind = truth[i] ? (said ? "hit" : "miss") : said && "false-alarm";
        if (!kind) continue;
        tally[kind]++;
        cells[kind] += box(second + 0.02, second + 0.98, 1, LANE - 2);
      }
      const level = `M${this.start} ${this.height(at[k] + 0.5)}H${this.end}`;
      for (const [layer, path] of Object.entries({ ...cells, detected: bars, level })) this.draw(k, layer, path);
      row.hidden = !(bars || Object.values(cells).join("") || this.always.includes(k));
    });
    const hidden = this.rows.filter((row) => row.hidden).length;
    this.root.querySelector(".rx-not-drawn").textContent = hidden ? `Not drawn: ${hidden} of the classes, with no event here.` : "";
    return tally;
  }

  draw(k, layer, path) {
    this.rows[k].querySelector(`.rx-${layer}`).setAttribute("d", path);
  }
}
