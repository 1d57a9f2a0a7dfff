// From levels to events and to scores. Levels are flat arrays of (frames or segments, classes).
// `at` holds each class's place among the thresholds, and a class is active where its level is above that.

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// What Python packed, cut into equal parts.
async function unpack(base64, parts = 1) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer()), size = bytes.length / parts;
  return range(parts).map((i) => bytes.subarray(i * size, (i + 1) * size));
}

const range = (length) => [...Array(length).keys()];
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

// The place of the highest value. Of several, the middle one.
function best(values) {
  const highest = Math.max(...values), tied = range(values.length).filter((i) => values[i] === highest);
  return tied[tied.length >> 1];
}

// Each run of active frames, in order of onset.
function eventsOf(levels, at, frameSeconds, seconds) {
  const events = [], running = at.map(() => null);
  for (let i = 0, frame = 0; i < levels.length; frame++)
    for (let k = 0; k < at.length; k++, i++)
      if (levels[i] > at[k]) {
        if (!running[k]) events.push((running[k] = { k, onset: frame * frameSeconds, offset: 0 }));
        running[k].offset = Math.min((frame + 1) * frameSeconds, seconds);
      } else running[k] = null;
  return events;
}

// How many events there are at each threshold: a rise from one level to another starts one at each between.
function eventCounts(levels, classes, thresholds) {
  const counts = Array(thresholds).fill(0);
  levels.forEach((level, i) => {
    for (let passed = i < classes ? 0 : levels[i - classes]; passed < level; passed++) counts[passed]++;
  });
  return counts;
}

// The segment-based scores, and each class's hits and detections.
function judge(segments, truth, at) {
  const hits = at.map(() => 0), said = at.map(() => 0);
  let size = 0, errors = 0;
  for (let i = 0; i < truth.length; ) {
    let misses = 0, falseAlarms = 0;
    for (let k = 0; k < at.length; k++, i++) {
      size += truth[i];
      if (segments[i] > at[k]) {
        said[k]++;
        hits[k] += truth[i];
        falseAlarms += 1 - truth[i];
      } else misses += truth[i];
    }
    errors += Math.max(misses, falseAlarms); // a miss and a false alarm at once are one substitution
  }
  const [right, all] = [hits, said].map((counts) => counts.reduce((a, b) => a + b));
  return {
    Precision: right / all || 0,
    Recall: right / size || 0,
    F: (2 * right) / (all + size) || 0,
    ER: size ? errors / size : NaN,
    hits,
    said,
  };
}

// A detection raises F if its chance of being a hit is above F / 2, so each class can choose by itself.
function bestForEachClass(sweep) {
  const f = Math.max(...sweep.map((one) => one.F));
  return sweep[0].hits.map((_, k) => best(sweep.map(({ hits, said }) => hits[k] - (f / 2) * said[k])));
}
