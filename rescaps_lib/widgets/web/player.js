// The sound. Every time here is the recording's, even where the page keeps only some stretches of it.

function clock(seconds, decimals = 0) {
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  const minutes = whole >= 3600 ? `${Math.floor(whole / 3600)}:${two(whole / 60)}` : Math.floor(whole / 60);
  return `${minutes}:${two(whole)}${fraction ? `.${fraction}` : ""}`;
}

class Player {
  constructor(parent, moved) {
    this.audio = parent.appendChild(new Audio());
    const follow = () => {
      if (this.audio.currentTime >= this.stopAt) this.audio.pause();
      moved(this.time, !this.audio.paused);
    };
    const animate = () => {
      follow();
      if (!this.audio.paused) requestAnimationFrame(animate);
    };
    this.audio.addEventListener("play", animate);
    for (const event of ["timeupdate", "seeking", "pause"]) this.audio.addEventListener(event, follow);
  }

  load({ sound, seconds }) {
    this.audio.pause();
    URL.revokeObjectURL(this.audio.src);
    this.kept = sound ? (sound.kept ?? [[0, seconds]]) : [];
    if (sound) this.audio.src = URL.createObjectURL(new Blob([bytesOf(sound.mp3)], { type: "audio/mpeg" }));
  }

  // How much sound the page holds before a time.
  before(time) {
    return this.kept.reduce((sum, [start, end]) => sum + clamp(time - start, 0, end - start), 0);
  }

  holds({ onset, offset }) {
    return this.before(offset) > this.before(onset);
  }

  get time() {
    let left = this.audio.currentTime + 1e-4; // a browser rounds it, perhaps down into the stretch before
    for (const [start, end] of this.kept) {
      if (left < end - start) return start + left;
      left -= end - start;
    }
    return this.kept.at(-1)?.[1] ?? 0;
  }

  seek(time) {
    this.stopAt = Infinity;
    this.audio.currentTime = this.before(time);
  }

  toggle() {
    this.stopAt = Infinity;
    if (this.audio.paused) this.audio.play().catch(() => {}); // refused only if a pause comes first
    else this.audio.pause();
  }

  play(event) {
    if (!this.holds(event)) return;
    this.seek(event.onset);
    if (this.audio.paused) this.toggle();
    this.stopAt = this.before(Math.max(event.offset, event.onset + 0.3)); // less would be only a click
  }
}
