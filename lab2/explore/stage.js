// Shows the kernel's picture and the values under the pointer, and reports clicks and boxes.
// Places are in a panel's own units. What a click means is decided in pointing.py.
const ARRAYS = { uint8: Uint8Array, float32: Float32Array };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const between = (value, ends) => Math.min(Math.max(value, Math.min(...ends)), Math.max(...ends));
const convert = (value, [a, b], [c, d]) => c + ((value - a) / (b - a)) * (d - c);
const short = (value) => +value.toFixed(Math.abs(value) < 10 ? 3 : 1);

function render({ model, el }) {
  el.innerHTML = `<div class="lab2-sheet" tabindex="0" role="application"><img draggable="false">
    <div class="lab2-marks" aria-live="polite"></div></div><div class="lab2-caption"></div>`;
  const [sheet, caption] = el.children, [image, marks] = sheet.children, guesses = [];
  let scene, cursor, anchor, pressed; // the last three: a place, a box's first corner, an event

  // A place is {panel, x, y}. On a picture, x and y are a column and a row.
  function place(panel, x, y) {
    const { xlim, ylim, pixels } = scene.panels[panel];
    const fit = (v, ends) => pixels
      ? between(Math.round(v), [0, Math.max(...ends) - 0.5]) : between(v, ends);
    return { panel, x: fit(x, xlim), y: fit(y, ylim) };
  }

  function under(event, panel) {
    const page = image.getBoundingClientRect();
    const x = convert(event.clientX, [page.left, page.right], [0, 100]);
    const y = convert(event.clientY, [page.top, page.bottom], [0, 100]);
    panel ??= scene.panels.findIndex(
      (p) => p.live && x == between(x, p.across) && y == between(y, p.up));
    const p = scene.panels[panel];
    return p && place(panel, convert(x, p.across, p.xlim), convert(y, p.up, p.ylim));
  }

  function mark(kind, p, [x0, y0], [x1, y1] = [x0, y0]) {
    const xs = [x0, x1].map((x) => convert(x, p.xlim, p.across));
    const ys = [y0, y1].map((y) => convert(y, p.ylim, p.up));
    const div = marks.appendChild(document.createElement("div"));
    div.className = `lab2-${kind}`;
    div.style.cssText = `left: ${Math.min(...xs)}%; top: ${Math.min(...ys)}%;`;
    if (kind == "box")
      div.style.cssText += `right: ${100 - Math.max(...xs)}%; bottom: ${100 - Math.max(...ys)}%`;
    return div;
  }

  function valuesAt(panel, row, column) {
    const { data, type, shape } = model.get(`layer${panel}`);
    if (!data || model.get("layers_of") != scene.number) return [];
    const size = ARRAYS[type].BYTES_PER_ELEMENT * shape[2];
    const at = data.byteOffset + ((row / scene.step) * shape[1] + column / scene.step) * size;
    return [...new ARRAYS[type](data.buffer.slice(at, at + size))];
  }

  function point() {
    marks.replaceChildren();
    const here = scene.panels[cursor?.panel];
    if (!here) return;
    const say = (p, text) => (mark("readout", p, [p.xlim[0], p.ylim[1]]).textContent = text);
    if (anchor) mark("box", here, [anchor.x, anchor.y], [cursor.x, cursor.y]);
    if (!here.pixels) {
      mark("cursor", here, [cursor.x, cursor.y]);
      return say(here, `${short(cursor.x)}, ${short(cursor.y)}`);
    }
    const [row, column] = [cursor.y, cursor.x].map((v) => v - (v % scene.step));
    scene.panels.forEach((p, panel) => {
      if (!p.reads) return;
      const values = valuesAt(panel, row, column);
      const [x, y = p.ylim[0]] = p.pixels ? [column, row] : p.axes.map((axis) => values[axis]);
      if (x !== undefined) mark("cursor", p, [x, y]);
      say(p, `(${row}, ${column})  ${p.reads} ${values.map(short).join(", ")}`);
    });
  }

  function finish(dragged) {
    const corner = dragged && [anchor.x, anchor.y];
    model.send({ event: "point", panel: cursor.panel, at: [cursor.x, cursor.y], corner });
    anchor = pressed = undefined;
  }

  const listen = (kind, action) =>
    sheet.addEventListener(kind, (event) => (action(event), point()));
  listen("pointermove", (event) => (cursor = under(event, anchor?.panel)));
  listen("pointerleave", () => anchor || (cursor = undefined));
  listen("pointercancel", () => (anchor = pressed = undefined));
  listen("pointerdown", (event) => {
    if (event.button || !(cursor = anchor = under(event))) return;
    pressed = event;
    sheet.setPointerCapture(event.pointerId);
  });
  listen("pointerup", ({ clientX, clientY }) =>
    pressed && finish(Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) > 4));
  // Else the notebook takes the focus, and scrolls the cell under the pointer.
  listen("mousedown", (event) => (event.stopPropagation(), sheet.focus({ preventScroll: true })));
  listen("keydown", (event) => {
    const live = scene.panels.flatMap((p, panel) => (p.live ? [panel] : []));
    const middle = (panel, { xlim, ylim } = scene.panels[panel]) =>
      place(panel, (xlim[0] + xlim[1]) / 2, (ylim[0] + ylim[1]) / 2);
    if (!live.length || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!live.includes(cursor?.panel)) cursor = middle(live[0]);
    const { xlim, ylim, pixels } = scene.panels[cursor.panel];
    if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((d) => d * (event.shiftKey ? 10 : 1));
      const unit = ([a, b]) => (pixels ? Math.sign(b - a) * scene.step : (b - a) / 100);
      cursor = place(cursor.panel, cursor.x + dx * unit(xlim), cursor.y + dy * unit(ylim));
    } else if (event.key == "PageDown" || event.key == "PageUp") {
      const turn = live.indexOf(cursor.panel) + (event.key == "PageUp" ? -1 : 1);
      [cursor, anchor] = [middle(live.at(turn % live.length)), undefined];
    } else if (event.key == " ") anchor = cursor;
    else if (event.key == "Enter" && !event.shiftKey) finish(Boolean(anchor));
    else if (event.key == "Escape" && anchor) anchor = undefined;
    else if (event.key == "Escape") model.send({ event: "clear" });
    else return;
    event.preventDefault();
    event.stopPropagation();
  });

  function paint(jpeg) {
    guesses.splice(0).forEach(({ slider, move }) => slider.off("change:value", move));
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
  }

  // The kernel sends ahead the pictures that are one key press away.
  async function keep({ number, slider: id, value }, [jpeg]) {
    const slider = await model.widget_manager.get_model(id);
    const move = () => Math.abs(slider.get("value") - value) < 1e-6 && paint(jpeg);
    if (number == scene.number) slider.on("change:value", move), guesses.push({ slider, move });
  }

  function show() {
    scene = model.get("scene");
    paint(scene.jpeg);
    sheet.ariaLabel = image.alt = scene.description;
    sheet.style.cssText = `--width: ${scene.width}px; --ratio: ${scene.ratio}`;
    caption.innerHTML = scene.caption;
    point();
  }

  show();
  model.on("change:scene", show);
  model.on("msg:custom", keep);
  model.on("change:layers_of", point);
  model.on("change:working", () => sheet.classList.toggle("lab2-working", model.get("working")));
  // Only once it is on the page can it tell what kind of page that is.
  const placed = new ResizeObserver(() => {
    if (!el.offsetWidth) return;
    placed.disconnect();
    el.closest(`${model.get("active")} .lab2-live`)?.scrollIntoView({ block: "nearest" });
    model.send({ event: "shown", known: Boolean(el.closest(model.get("output"))) });
  });
  placed.observe(el);
  // Jupyter's own shortcuts would take the plain keys from the picture and the sliders.
  const claim = ({ target, key, ctrlKey, metaKey, shiftKey }) =>
    el.closest(".lab2-live")?.contains(target) && target.toggleAttribute(
      "data-lm-suppress-shortcuts", !ctrlKey && !metaKey && !(shiftKey && key == "Enter"));
  addEventListener("keydown", claim, true);
  return () => {
    placed.disconnect();
    removeEventListener("keydown", claim, true);
    model.send({ event: "gone" });
  };
}

export default { render };
