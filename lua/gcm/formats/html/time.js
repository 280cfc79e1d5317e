// Moments of a recording: the time of day where the recording knows it, else the time from its start.

const [SECOND, MINUTE, HOUR, DAY] = [1, 60, 3600, 86400].map((seconds) => seconds * 1e9);
const CLOCK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];

// The smallest of 1, 2, 5, 10, 20 … times `unit` that is at least `least`.
function roundStep(least, unit = 1) {
  const power = unit * 10 ** Math.floor(Math.log10(least / unit));
  return [1, 2, 5, 10].map((digit) => digit * power).find((step) => step >= least);
}

class Clock {
  // Each of several runs counts from its own start, so they share no time of day.
  constructor({ started, zone, wall, runs }) {
    this.isLong = wall / runs >= 2 * HOUR;
    if (started == null || runs > 1) return;
    const local = started.seconds + zone.offset;
    this.midnight = (local - (local % 86400)) * 1000;
    this.sinceMidnight = (local % 86400) * SECOND + started.nanoseconds;
    this.hasDates = this.sinceMidnight + wall >= DAY;
  }

  get isTimeOfDay() {
    return this.midnight !== undefined;
  }

  // "2026-01-31T14:05:00.250", in the report's zone.
  #iso(time) {
    const origin = this.isTimeOfDay ? this.midnight + this.sinceMidnight / 1e6 : 0;
    return new Date(Math.floor(origin + time / 1e6 + 1e-3)).toISOString().slice(0, 23);
  }

  date() {
    return this.#iso(0).slice(0, 19).replace("T", " ");
  }

  moment(time) {
    if (this.isTimeOfDay)
      return this.#iso(time)
        .slice(this.hasDates ? 0 : 11)
        .replace("T", " ");
    if (!this.isLong || time < 0) return `${(time / SECOND).toFixed(3)} s`;
    return `${time >= DAY ? `${Math.floor(time / DAY)} d ` : ""}${this.#iso(time).slice(11)}`;
  }

  // Round moments between two times, at most `most` of them, each with its label.
  ticks(min, max, most) {
    const least = (max - min) / most;
    let step = CLOCK_STEPS.find((size) => size >= least) ?? roundStep(least, DAY);
    if (least < SECOND / 2) step = roundStep(least);
    const shift = this.sinceMidnight ?? 0;
    const ticks = [];
    for (let i = Math.ceil((min + shift) / step); i * step - shift <= max; i++) {
      ticks.push({ value: i * step - shift, label: this.#label(i * step, step) });
    }
    return ticks;
  }

  // `time` counts from midnight, or else from the recording's start.
  #label(time, step) {
    const fraction = ((time % SECOND) / SECOND).toFixed(
      Math.max(0, Math.ceil(Math.log10(SECOND / step) - 1e-9)),
    );
    if (this.isTimeOfDay) {
      const [day, clock] = new Date(this.midnight + Math.floor(time / 1e6)).toISOString().split("T");
      if (step >= DAY || (this.hasDates && time % DAY === 0)) return day;
      return step >= MINUTE ? clock.slice(0, 5) : clock.slice(0, 8) + fraction.slice(1);
    }
    if (time === 0) return "0";
    if (time < 0 || (step < MINUTE && !this.isLong)) return `${Number((time / SECOND).toFixed(7))} s`;
    const parts = [
      [Math.floor(time / DAY), "d"],
      [Math.floor(time / HOUR) % 24, "h"],
      [Math.floor(time / MINUTE) % 60, "min"],
      [Number(((time % MINUTE) / SECOND).toFixed(7)), "s"],
    ];
    return parts
      .filter(([count]) => count > 0)
      .map((part) => part.join(" "))
      .join(" ");
  }
}
