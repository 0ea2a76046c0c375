// A chart's scales: from values to pixels and back, with round figures or dates for ticks.
"use strict";

benchbook.scales = (() => {
  const HOUR = 36e5;
  const DAY = 24 * HOUR;

  /** A function from the domain to the pixels, with `invert` for the way back. */
  function scale([from, to], [start, end], log) {
    const [forth, back] = log ? [Math.log, Math.exp] : [Number, Number];
    const perPixel = (forth(to) - forth(from)) / (end - start);
    const place = (value) => start + (forth(value) - forth(from)) / perPixel;
    place.invert = (pixel) => back(forth(from) + (pixel - start) * perPixel);
    return place;
  }

  /** The values' extent with some room around it, and never so narrow that rounding would show. */
  function fitted(values, log) {
    const low = values.reduce((least, each) => Math.min(least, each), Infinity);
    const high = values.reduce((most, each) => Math.max(most, each), -Infinity);
    if (low > high) return [1, 2];
    if (log) {
      const factor = Math.max((high / low) ** 0.06, 1.02);
      return [low / factor, high * factor];
    }
    const least = Math.abs(high) * (low === high ? 0.1 : 1e-7);
    const margin = Math.max((high - low) * 0.08, least) || 1;
    return [low >= 0 ? Math.max(low - margin, -margin / 4) : low - margin, high + margin];
  }

  function multiples([from, to], step) {
    const first = Math.ceil(from / step);
    const length = Math.max(Math.floor(to / step) - first + 1, 0);
    return Array.from({ length }, (_, index) => (first + index) * step);
  }

  function roundStep(rough) {
    const power = 10 ** Math.floor(Math.log10(rough));
    return power * [1, 2, 5, 10].find((factor) => power * factor >= rough * 0.999);
  }

  /** Up to `most` pairs of a value and its label. */
  function figures([from, to], most, log) {
    const decades = log ? Math.log10(to / from) : 0;
    let values = multiples([from, to], roundStep((to - from) / most));
    if (decades > 1) {
      const exponents = [Math.floor(Math.log10(from)), Math.log10(to)];
      const powers = multiples(exponents, Math.ceil(decades / most)).map((each) => 10 ** each);
      const factors = decades * 3 <= most + 2 ? [1, 2, 5] : decades < 2.5 ? [1, 3] : [1];
      values = powers.flatMap((power) => factors.map((factor) => factor * power));
    }
    const inside = values.filter((value) => value >= from && value <= to);
    return inside.map((value) => [value, String(Number(value.toPrecision(10)))]);
  }

  /** The same for milliseconds since 1970, in UTC. */
  function dates([from, to], most) {
    const rough = (to - from) / most;
    const labelled = (start, end) => (time) => [
      time,
      benchbook.when(time / 1000).slice(start, end),
    ];
    const steps = [
      HOUR / 60,
      HOUR / 12,
      HOUR / 4,
      HOUR,
      3 * HOUR,
      12 * HOUR,
      DAY,
      2 * DAY,
      7 * DAY,
      14 * DAY,
    ];
    const step = steps.find((each) => each >= rough);
    if (step)
      return multiples([from, to], step).map(step < DAY ? labelled(5, 16) : labelled(0, 10));
    const months =
      [1, 3, 6].find((each) => each * 31 * DAY >= rough) ?? 12 * Math.ceil(rough / 365 / DAY);
    const month = (time) =>
      (new Date(time).getUTCFullYear() - 1970) * 12 + new Date(time).getUTCMonth();
    const starts = multiples([month(from) + 1, month(to)], months).map((each) =>
      Date.UTC(1970, each),
    );
    return starts.map(labelled(0, months < 12 ? 7 : 4));
  }

  return { scale, fitted, figures, dates };
})();
