// Zoom, search and hover for the tree. Users' text is only ever read and set as text.
const tree = document.getElementById("tree");
const playersOf = (element) => element.dataset.players.split(" ");

function enableZoom() {
  const view = tree.viewBox.baseVal;
  const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
  const pointed = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(tree.getScreenCTM().inverse());
  const middle = () => ({ x: view.x + view.width / 2, y: view.y + view.height / 2 });

  function zoom(factor, about = middle()) {
    const width = Math.min(Math.max(view.width / factor, 80), 2 * whole.width);
    const scale = width / view.width;
    Object.assign(view, {
      x: about.x - (about.x - view.x) * scale,
      y: about.y - (about.y - view.y) * scale,
      width,
      height: view.height * scale,
    });
  }

  document.getElementById("zoom-in").addEventListener("click", () => zoom(1.5));
  document.getElementById("zoom-out").addEventListener("click", () => zoom(1 / 1.5));
  document.getElementById("zoom-fit").addEventListener("click", () => Object.assign(view, whole));
  tree.addEventListener("dblclick", (event) => zoom(event.shiftKey ? 0.5 : 2, pointed(event)));
  tree.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // the plain wheel keeps scrolling the page
    event.preventDefault();
    zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), pointed(event));
  }, { passive: false });

  let grabbed = null;
  tree.addEventListener("pointerdown", (event) => (grabbed = pointed(event)));
  window.addEventListener("pointermove", (event) => {
    if (!event.buttons) grabbed = null;
    if (!grabbed) return;
    const now = pointed(event);
    view.x += grabbed.x - now.x;
    view.y += grabbed.y - now.y;
  });

  return function centreOn(box) {
    const { e: x, f: y } = box.transform.baseVal[0].matrix;
    zoom(view.width / Math.min(whole.width, 520));
    Object.assign(view, { x: x - view.width / 2, y: y - view.height / 2 });
  };
}

function enableHighlights(centreOn) {
  const [search, tip] = ["search", "tip"].map((id) => document.getElementById(id));
  const boxes = [...tree.querySelectorAll(".player")];
  const edges = [...tree.querySelectorAll(".edge")];
  const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const entries = [...document.querySelectorAll("#players tbody tr")];
  const words = new Map(entries.map((row) => [row.dataset.players, folded(row.dataset.words)]));
  let matches = null; // the players that the search finds; null while it is empty

  // Dim all but the given edges, their ends and the given players.
  function light(players, lines = edges.filter((edge) => playersOf(edge).some((p) => players?.has(p)))) {
    const near = new Set([...(players ?? []), ...lines.flatMap(playersOf)]);
    const lit = new Set(lines);
    for (const box of boxes) box.classList.toggle("dim", !!players && !near.has(box.dataset.players));
    for (const edge of edges) edge.classList.toggle("dim", !!players && !lit.has(edge));
  }

  function describe(shape) {
    tip.children[0].textContent = shape.dataset.heading;
    tip.children[1].textContent = shape.dataset.detail;
    tip.hidden = false;
    const [at, frame] = [shape, tip.offsetParent].map((element) => element.getBoundingClientRect());
    const left = at.left + at.width / 2 - frame.left - tip.offsetWidth / 2;
    tip.style.left = `${Math.max(4, Math.min(left, frame.width - tip.offsetWidth - 4))}px`;
    const fitsBelow = at.bottom + tip.offsetHeight + 10 < Math.min(frame.bottom, innerHeight);
    tip.style.top = `${(fitsBelow ? at.bottom + 10 : at.top - tip.offsetHeight - 10) - frame.top}px`;
    light(new Set(playersOf(shape)), edges.includes(shape) ? [shape] : undefined);
  }

  function rest() {
    tip.hidden = true;
    light(matches);
  }

  for (const shape of [...boxes, ...edges]) {
    for (const type of ["pointerenter", "focus"]) shape.addEventListener(type, () => describe(shape));
    for (const type of ["pointerleave", "blur"]) shape.addEventListener(type, rest);
  }

  search.addEventListener("input", () => {
    const query = folded(search.value.trim());
    matches = query ? new Set([...words.keys()].filter((p) => words.get(p).includes(query))) : null;
    for (const box of boxes) box.classList.toggle("match", !!matches?.has(box.dataset.players));
    for (const row of document.querySelectorAll("tr[data-players]")) {
      row.hidden = !!matches && !playersOf(row).some((player) => matches.has(player));
    }
    const hint = matches?.size ? "; Enter zooms in" : "";
    document.getElementById("found").textContent = matches ? `${matches.size} found${hint}` : "";
    rest();
  });

  let turn = 0;
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && matches?.size) centreOn(boxes[[...matches][turn++ % matches.size]]);
  });
}

if (tree) enableHighlights(enableZoom());
