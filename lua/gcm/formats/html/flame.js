// A flame graph, root at the top.

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.002;

// `list` is depth first: [depth, name, value].
function flameTree(list) {
  const path = [];
  for (const [depth, name, value] of list) {
    const parent = path[depth - 1];
    const before = parent?.children.at(-1);
    const offset = before ? before.offset + before.value : (parent?.offset ?? 0);
    path[depth] = { name, value, depth, parent, offset, children: [] };
    parent?.children.push(path[depth]);
  }
  return path[0];
}

// Warm for CPU time and anything else, cool below BLOCKED_TIME; the name picks the shade.
function frameColour(node) {
  node.blocked = node.name === "BLOCKED_TIME" || node.parent?.blocked;
  const hash = [...node.name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 7);
  return `hsl(${(node.blocked ? 195 : 14) + (hash % 34)} 85% ${68 + (hash % 9)}%)`;
}

// Adds the frames that match to `matches`, and returns their value, in which a recursion counts once.
function markMatches(node, isMatch, matches) {
  const below = node.children.reduce((sum, child) => sum + markMatches(child, isMatch, matches), 0);
  node.leadsToMatch = isMatch(node) || node.children.some((child) => child.leadsToMatch);
  if (isMatch(node)) matches.push(node);
  return isMatch(node) ? node.value : below;
}

function flameGraph(name, { frames: list, leftOut }, unit) {
  const root = flameTree(list);
  const status = h("p.status", { "aria-live": "polite" });
  const describe = (node) =>
    `${node.name}: ${format(node.value, unit)}, ${format(node.value / (root.value || 1), "ratio")} of all`;
  let zoomed = root;
  let current = root;
  let sought = "";

  let matches = [];
  const isMatch = (node) => sought !== "" && node.name.toLowerCase().includes(sought);

  function frame(node, left, width) {
    const style = { left: percent(left), width: percent(width), top: `${node.depth * FRAME_HEIGHT}px` };
    const marks = [node === current && "current", sought && (isMatch(node) ? "found" : "faded")];
    return h(
      ["div.frame", ...marks.filter(Boolean)].join("."),
      {
        style: { ...style, background: frameColour(node) },
        title: describe(node),
        onclick: () => show(node, node),
      },
      width > 0.02 && node.name,
    );
  }

  function show(node, zoom) {
    if (!node) return;
    current = node;
    const inside = node.offset >= zoomed.offset && node.offset < zoomed.offset + zoomed.value;
    const visible = inside && node.depth >= zoomed.depth && node.value >= NARROWEST_FRAME * zoomed.value;
    zoomed = zoom ?? (visible ? zoomed : node);
    const frames = [];
    let depth = 0;
    const above = (ancestor) => ancestor && (above(ancestor.parent), frames.push(frame(ancestor, 0, 1)));
    const below = (member) => {
      const width = member.value / zoomed.value;
      if (width < NARROWEST_FRAME && !member.leadsToMatch) return;
      depth = Math.max(depth, member.depth);
      frames.push(frame(member, (member.offset - zoomed.offset) / zoomed.value, width));
      member.children.forEach(below);
    };
    above(zoomed.parent);
    below(zoomed);
    graph.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
    graph.replaceChildren(...frames);
    status.textContent = describe(current);
  }

  const sibling = (step) => current.parent?.children[current.parent.children.indexOf(current) + step];
  const graph = h("div.flame", {
    tabindex: 0,
    role: "application",
    "aria-label": `Flame graph of ${name}`,
    onkeydown: onKeys({
      ArrowUp: () => show(current.parent),
      ArrowDown: () => show(current.children[0]),
      ArrowLeft: () => show(sibling(-1)),
      ArrowRight: () => show(sibling(1)),
      Enter: () => show(current, current),
      Escape: () => reset(),
    }),
  });
  const found = h("span.found-count", { "aria-live": "polite" });
  const showNext = () => {
    const match = matches[(matches.indexOf(current) + 1) % matches.length];
    show(match, match.parent ?? match);
  };
  const next = h("button", { hidden: "", onclick: showNext }, "Next");
  const search = (text) => {
    sought = text.toLowerCase();
    matches = [];
    const value = markMatches(root, isMatch, matches);
    matches.sort((a, b) => b.value - a.value);
    const share = `${format(value, unit)}, ${format(value / (root.value || 1), "ratio")} of all`;
    const count = matches.length === 1 ? "1 frame" : `${plain(matches.length)} frames`;
    const left = leftOut > 0 ? `; the ${plain(leftOut)} narrowest frames are not in this report` : "";
    found.textContent = sought && (matches.length ? `${count}: ${share}` : "No frame") + left;
    next.hidden = matches.length === 0;
    show(current);
  };
  const input = h("input", { type: "search", oninput: (event) => search(event.target.value) });
  const reset = () => {
    input.value = "";
    search("");
    show(root, root);
  };
  show(root);
  return [
    h(
      "div.controls",
      null,
      h(
        "div.controls",
        null,
        h("label", null, "Find", input),
        next,
        h("button.reset", { onclick: reset }, "Reset"),
        found,
      ),
      h("span.hint", null, "Click or Enter zooms, arrows move, Esc resets"),
    ),
    graph,
    status,
  ];
}
