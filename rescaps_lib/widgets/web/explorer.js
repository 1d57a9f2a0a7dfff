// The explorer's state, and what each knob does to it.

const CLOSE_UP_SECONDS = 30, CLOSEST_SECONDS = 4;
const ROW = 30, ROWS_AT_ONCE = 20; // of the event list, which may be far too long to build whole

async function explore(root) {
  const one = (selector) => root.querySelector(selector);
  const data = JSON.parse(one("script").textContent);
  const { classes, thresholds, posts, clips } = data;
  const [truth] = data.truth ? await unpack(data.truth) : [];
  const segments = truth ? await unpack(data.segments, posts.length) : [];
  for (const clip of clips) clip.levels = await unpack(clip.levels, posts.length);

  const clipMenu = one(".rx-clip"), postMenu = one(".rx-post"), list = one(".rx-list");
  const slider = one(".rx-threshold input"), position = one(".rx-position"), byClass = one(".rx-classes");
  const lanes = new Lanes(root, data), player = new Player(root, followPlayer);
  const everywhere = (place) => classes.map(() => place);
  const start = thresholds.indexOf(data.start.threshold);
  let at = everywhere(start), clip, events = [], charts, sweep, listedFrom;
  const levels = () => clip.levels[postMenu.selectedIndex];
  const judged = (places) => judge(segments[postMenu.selectedIndex], truth, places);
  const length = () => (truth ? Math.ceil(clip.seconds) : clip.seconds); // the last segment is drawn whole

  function chooseClip() {
    clip = clips[clipMenu.selectedIndex];
    player.load(clip);
    position.max = clip.seconds;
    one(".rx-player").hidden = !clip.sound;
    one(".rx-zoom").hidden = clip.seconds <= CLOSE_UP_SECONDS / 2;
    one(".rx-about-sound").textContent = !clip.sound ? "This page does not hold this clip's sound."
      : !clip.sound.kept ? ""
      : `This recording is too long for a page to hold all its sound. ${clock(player.before(clip.seconds))} is kept: ` +
        "the events first, then whatever else scores highest. The player skips the rest.";
    one(".rx-credit").innerHTML = clip.sound?.credit ?? ""; // escaped by Python
    list.scrollTop = 0;
    drawCurves();
    look(0, Infinity);
    followPlayer(0, false);
  }

  function choosePost() {
    drawCurves();
    look(lanes.start, lanes.end - lanes.start);
  }

  function look(from, seconds) {
    seconds = Math.min(Math.max(seconds, CLOSEST_SECONDS), length());
    from = clamp(from, 0, length() - seconds);
    lanes.show(clip, levels(), clip.levels[0], from, from + seconds);
    placeHead(player.time);
    update();
  }

  function drawCurves() {
    const go = (place) => update(everywhere(place));
    const button = (text, onclick) => element("button", { type: "button", onclick }, text);
    const reset = button(`Reset to ${data.start.threshold}`, () => {
      [postMenu.value, at] = [data.start.post, everywhere(start)];
      choosePost();
    });
    if (truth) {
      sweep = thresholds.map((_, place) => judged(everywhere(place)));
      const [Precision, Recall, F, ER] = ["Precision", "Recall", "F", "ER"].map((name) => sweep.map((now) => now[name]));
      const marks = [{ name: "F", place: best(F) }, { name: "ER", place: best(ER.map((value) => -value)) }]
        .filter(({ place }) => place !== undefined)
        .map(({ name, place }) => ({ name, place, text: `★ Best ${name}: ${sweep[place][name].toFixed(2)} at ${thresholds[place]}` }));
      marks.push({ place: thresholds.indexOf(data.paper), text: `┊ The paper's ${data.paper}` });
      charts = [chart(thresholds, { Precision, Recall, F }, 1, marks, go), chart(thresholds, { ER }, 2, marks, go)];
      one(".rx-jumps").replaceChildren(...marks.map(({ text, place }) => button(text, () => go(place))), reset);
      const own = bestForEachClass(sweep);
      one(".rx-gain").replaceChildren(
        `With one threshold, the best F is ${Math.max(...F).toFixed(3)}. With one for each class, it is ${judged(own).F.toFixed(3)}. ` +
          "Both are chosen on these same clips, so expect less on new ones. ",
        button("Use the best for each class", () => update(own)),
      );
    } else {
      const Events = eventCounts(levels(), classes.length, thresholds.length);
      charts = [chart(thresholds, { Events }, 2 * Math.ceil(Math.max(...Events, 1) / 2), [], go)];
      one(".rx-jumps").replaceChildren(reset);
    }
    one(".rx-charts").replaceChildren(...charts.map(({ view }) => view));
  }

  function update(places = at) {
    at = places;
    const place = at.every((other) => other === at[0]) ? at[0] : null;
    if (place !== null) slider.value = place;
    slider.ariaValueText = one(".rx-threshold output").value = place === null ? "one for each class" : thresholds[place];
    classSliders.forEach((own, k) => {
      own.value = at[k];
      own.ariaValueText = own.nextSibling.value = thresholds[at[k]];
    });
    const tally = lanes.mark(at, segments[postMenu.selectedIndex], truth);
    for (const [kind, count] of Object.entries(tally)) one(`.rx-tally .rx-${kind}`).textContent = `${kind.replace("-", " ")}: ${count}`;
    events = eventsOf(levels(), at, data.frameSeconds, clip.seconds);
    const now = !truth ? { Events: events.length } : place === null ? judged(at) : sweep[place];
    for (const { move } of charts) move(place, now);
    one(".rx-found").textContent = `${events.length.toLocaleString("en")} ${events.length === 1 ? "event" : "events"}` +
      (clips.length > 1 ? " in this clip" : "");
    list.firstChild.style.height = `${events.length * ROW}px`;
    listEvents();
  }

  const firstToList = () => Math.max(Math.floor(list.scrollTop / ROW / ROWS_AT_ONCE) - 1, 0) * ROWS_AT_ONCE;

  function listEvents() {
    const focused = list.contains(document.activeElement) && document.activeElement.value;
    listedFrom = firstToList();
    const rows = events.slice(listedFrom, listedFrom + 3 * ROWS_AT_ONCE).map((event, i) => {
      const heard = player.holds(event), times = `${clock(event.onset, 1)}–${clock(event.offset, 1)}`;
      const title = `${heard ? "Play" : "No sound:"} ${classes[event.k]}, ${times}`;
      const properties = { type: "button", title, ariaLabel: title, value: listedFrom + i, onclick: () => visit(event) };
      return element("button", properties, element("span", {}, `${heard ? "▶\ufe0e " : ""}${classes[event.k]}`), element("span", {}, times));
    });
    list.firstChild.style.paddingTop = `${listedFrom * ROW}px`;
    list.firstChild.replaceChildren(...rows);
    rows.find((row) => row.value === focused)?.focus({ preventScroll: true });
  }

  function visit(event) {
    const seconds = Math.max(1.5 * (event.offset - event.onset), Math.min(lanes.end - lanes.start, CLOSE_UP_SECONDS));
    player.play(event);
    look((event.onset + event.offset - seconds) / 2, seconds);
  }

  function followPlayer(time, playing) {
    one(".rx-play").textContent = playing ? "Pause" : "Play";
    position.value = time;
    position.ariaValueText = one(".rx-clock").textContent = `${clock(time, 1)} / ${clock(clip.seconds, 1)}`;
    if (clip.sound && (time < lanes.start || time > lanes.end)) look(time, lanes.end - lanes.start);
    placeHead(time);
  }

  function placeHead(time) {
    const share = (time - lanes.start) / (lanes.end - lanes.start);
    Object.assign(one(".rx-head"), { style: `left:${percent(share)}`, hidden: !(share > 1e-4 && share <= 1) });
  }

  // A click on an event, or near one, plays it. Anywhere else it moves the player.
  one(".rx-timeline").onclick = ({ target, clientX }) => {
    const track = target.closest(".rx-track");
    if (!track) return;
    const { left, width } = track.getBoundingClientRect(), perPixel = (lanes.end - lanes.start) / width;
    const time = lanes.start + (clientX - left) * perPixel;
    const away = ({ onset, offset }) => Math.max(onset - time, time - offset);
    const near = events.filter((event) => event.k === +track.dataset.k && away(event) < 8 * perPixel);
    if (near.length) visit(near.sort((a, b) => away(a) - away(b))[0]);
    else player.seek(time);
  };
  one(".rx-zoom").onclick = ({ target: { dataset: { zoom } } }) => {
    if (!zoom) return;
    const seconds = clamp((lanes.end - lanes.start) * zoom, CLOSEST_SECONDS, length());
    look((one(".rx-head").hidden ? (lanes.start + lanes.end) / 2 : player.time) - seconds / 2, seconds);
  };
  const classSliders = classes.map((label, k) => {
    const oninput = () => update(at.with(k, own.valueAsNumber));
    const own = element("input", { type: "range", max: thresholds.length - 1, ariaLabel: `τ₂ of ${label}`, oninput });
    byClass.lastElementChild.append(element("label", {}, element("span", { title: label }, label), own, element("output")));
    return own;
  });
  clipMenu.append(...clips.map(({ name }) => new Option(name)));
  postMenu.append(...posts.map((post) => new Option(post, post, false, post === data.start.post)));
  clipMenu.onchange = chooseClip;
  postMenu.onchange = choosePost;
  slider.max = thresholds.length - 1;
  slider.oninput = () => update(everywhere(slider.valueAsNumber));
  position.oninput = () => player.seek(position.valueAsNumber);
  list.onscroll = () => firstToList() === listedFrom || listEvents();
  one(".rx-play").onclick = () => player.toggle();
  // The arrow keys would otherwise also turn the book's page, or move to another cell of the notebook.
  root.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());

  one(".rx-threshold .rx-ticks").append(...thresholdTicks(thresholds));
  one(".rx-scope").textContent = truth && data.recordings > 1 ? `All ${data.recordings.toLocaleString("en")} clips` : "The whole recording";
  one(".rx-file").textContent = clips[0].name;
  one(".rx-file").hidden = clips.length > 1 || document.title === clips[0].name;
  clipMenu.parentElement.hidden = clips.length === 1;
  postMenu.parentElement.hidden = posts.length === 1;
  for (const part of root.querySelectorAll(".rx-judged")) part.hidden = !truth;
  one(".rx-waiting").remove();
  one(".rx-body").hidden = false;
  chooseClip();
}
