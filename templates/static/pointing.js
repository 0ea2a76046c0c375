// A chart that answers the pointer and the keyboard: hover, click, drag to zoom, and arrow keys.
"use strict";

benchbook.interactive = (name, chart, { onpick, onzoom }) => {
  const { make, plot } = benchbook;
  const REACH = 40;
  const LEAST_DRAG = 8;
  // How far a key goes across the curves, and back along one.
  const MOVES = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, 1],
    ArrowRight: [0, -1],
    PageUp: [0, 20],
    PageDown: [0, -20],
    Home: [0, Infinity],
    End: [0, -Infinity],
  };
  const canvas = make("div");
  const [ring, shade] = ["ring", "shade"].map((kind) => make("div", { class: kind, hidden: "" }));
  const tip = make("div", { class: "tip", role: "status" });
  let drawn, shown, dragged;
  let [curve, back] = [0, -1];

  function show(point) {
    if (point === shown) return;
    shown = point;
    tip.replaceChildren(...(point?.describe() ?? []).map((text) => make("div", {}, text)));
    ring.hidden = !point;
    element.classList.toggle("linked", Boolean(point?.run));
    if (!point) return;
    const [x, y] = [drawn.x(point.x), drawn.y(point.y)];
    const left = x > canvas.clientWidth / 2 ? x - tip.offsetWidth - 14 : x + 14;
    const within = (start, room) => `${Math.max(Math.min(start, room), 0)}px`;
    ring.style.translate = `${x}px ${y}px`;
    tip.style.translate = `${within(left, canvas.clientWidth - tip.offsetWidth)} ${within(y + 10, canvas.clientHeight - tip.offsetHeight)}`;
  }

  function placeOf(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function nearest([x, y]) {
    let [found, least] = [undefined, REACH];
    for (const point of drawn.seen.flat()) {
      const distance = Math.hypot(drawn.x(point.x) - x, drawn.y(point.y) - y);
      if (distance < least) [found, least] = [point, distance];
    }
    return found;
  }

  function onpointerdown(event) {
    if (event.button) return;
    // A finger cannot hover, so its first touch only shows a point.
    const point = nearest(placeOf(event));
    dragged = { from: placeOf(event)[0], picks: event.pointerType !== "touch" || point === shown };
    element.setPointerCapture(event.pointerId);
    show(point);
  }

  function onpointermove(event) {
    const [x, y] = placeOf(event);
    shade.hidden = !(onzoom && dragged && Math.abs(x - dragged.from) > LEAST_DRAG);
    if (!shade.hidden)
      shade.style.cssText = `left: ${Math.min(x, dragged.from)}px; width: ${Math.abs(x - dragged.from)}px`;
    show(shade.hidden ? nearest([x, y]) : undefined);
  }

  function onpointerup(event) {
    const ends = [dragged?.from, placeOf(event)[0]].sort((a, b) => a - b);
    if (!shade.hidden) onzoom(...ends.map(drawn.x.invert));
    else if (dragged?.picks && shown?.run) onpick(shown.run, event);
    onpointercancel();
  }

  function onpointercancel() {
    [dragged, shade.hidden] = [undefined, true];
  }

  function onkeydown(event) {
    const curves = drawn.seen.filter((points) => points.length);
    if (event.key === "Enter" && shown?.run) onpick(shown.run, event);
    if (event.key === "Escape") show();
    if (!(event.key in MOVES) || event.altKey || event.metaKey || !curves.length) return;
    event.preventDefault();
    const [across, along] = MOVES[event.key];
    curve = (curve + across + curves.length) % curves.length;
    back = Math.min(Math.max(back + along, 0), curves[curve].length - 1);
    show(curves[curve].at(-1 - back));
  }

  const element = make(
    "div",
    {
      class: "plot",
      tabindex: 0,
      role: "application",
      "aria-label": `${name}. The arrow keys read its points, and Enter opens a run.`,
      onpointerdown,
      onpointermove,
      onpointerup,
      onpointercancel,
      onkeydown,
      onpointerleave: (event) => event.pointerType !== "touch" && show(),
      onblur: () => show(),
    },
    canvas,
    shade,
    ring,
    tip,
  );
  new ResizeObserver(() => {
    if (canvas.clientWidth) drawn = plot.draw(canvas, chart);
  }).observe(canvas);
  return element;
};
