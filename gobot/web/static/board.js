// Draws a board. It knows no rules: the daemon says what stands where. One unit is the distance between lines.

import { fill, html, svg } from "./dom.js";
import { COLUMNS, other } from "./words.js";

const COLOR_OF = { X: "black", O: "white" };
const FAINTEST_OWNERSHIP = 0.15;

/** `stones` is a string with one of ".XO" for each point. */
export function withStone(stones, color, at, captured) {
  const points = [...stones];
  if (at !== null) points[at] = color === "black" ? "X" : "O";
  for (const point of captured) points[point] = ".";
  return points.join("");
}

function starPoints(width, height) {
  const lines = (side) => (side >= 12 ? [3, side - 4] : [2, side - 3]);
  const [middle, shortest] = [[(width - 1) / 2, (height - 1) / 2], Math.min(width, height)];
  const hasMiddle = middle.every(Number.isInteger);
  const withSides = (side) => [...lines(side), ...(hasMiddle && shortest >= 15 ? [(side - 1) / 2] : [])];
  const stars = shortest >= 8 ? withSides(width).flatMap((x) => withSides(height).map((y) => [x, y])) : [];
  return hasMiddle && shortest >= 5 && shortest < 15 ? [...stars, middle] : stars;
}

/** Set large and scaled down, because browsers round the metrics of type that is under a pixel high. */
function lettered(text, size, x, y) {
  const transform = `translate(${x} ${y}) scale(${size / 20})`;
  return svg("text", { "font-size": 20, y: 7, transform }, text);
}

export class Board {
  width = 0;
  height = 0;
  #labelled;
  #stones = [];
  #grid = svg("g", { class: "grid" });
  #shading = svg("g", { filter: "url(#soften)" });
  #stoneLayer = svg("g", { class: "stones" });
  #marks = svg("g", { class: "marks" });
  pointerLayer = svg("g", { class: "pointer" });
  picture = svg(
    "svg",
    { "aria-hidden": "true" },
    this.#shading,
    this.#grid,
    this.#stoneLayer,
    this.#marks,
    this.pointerLayer,
  );
  element = html("div", { class: "board", role: "img", "aria-label": "Go board" }, this.picture);

  constructor({ labelled = true } = {}) {
    this.#labelled = labelled;
  }

  /**
   * `ownership` runs from +1 for Black to -1 for White, and `territory` is a string like `stones`.
   * `line` is {color, moves}, and each of `spots` is {at, kind, label}.
   */
  draw({ width, height, stones, last = null, dead = [], territory = "", ownership = [], line = null, spots = [] }) {
    if (width !== this.width || height !== this.height) this.#rule(width, height);
    this.#place(stones, new Set(dead));
    const owned = ownership
      .map((share, at) => [at, share > 0 ? "black" : "white", Math.abs(share)])
      .filter(([, , strength]) => strength >= FAINTEST_OWNERSHIP);
    fill(
      this.#shading,
      owned.map(([at, owner, opacity]) => this.#square(at, 1, `ownership ${owner}`, { opacity })),
    );
    fill(
      this.#marks,
      owned.map(
        ([at, owner, strength]) =>
          this.colorAt(at) === other(owner) && this.#square(at, 0.42 * strength, `territory ${owner}`),
      ),
      [...territory].map((owner, at) => owner in COLOR_OF && this.#square(at, 0.3, `territory ${COLOR_OF[owner]}`)),
      last !== null &&
        stones[last] in COLOR_OF &&
        svg("circle", { class: `last on-${this.colorAt(last)}`, r: 0.25, ...this.placed(last) }),
      line && this.#line(line),
      spots.map((spot) => this.#spot(spot)),
    );
  }

  colorAt(at) {
    return this.#stones[at]?.color;
  }

  /** The attributes that put a shape on a point. */
  placed(at) {
    return { transform: `translate(${at % this.width} ${Math.floor(at / this.width)})`, "data-at": at };
  }

  stone(at, color, kind) {
    return svg("use", { href: `#${color}-stone`, class: `${kind} ${color}`, ...this.placed(at) });
  }

  #rule(width, height) {
    Object.assign(this, { width, height });
    const lettering = 0.13 + 0.0125 * Math.max(width, height);
    const margin = this.#labelled ? 0.62 + 1.75 * lettering : 0.7;
    const [across, down] = [width - 1 + 2 * margin, height - 1 + 2 * margin];
    this.picture.setAttribute("viewBox", `${-margin} ${-margin} ${across} ${down}`);
    this.element.style.setProperty("--shape", across / down);
    const [columns, rows] = [width, height].map((side) => [...Array(side).keys()]);
    const path = [...columns.map((x) => `M${x} 0V${height - 1}`), ...rows.map((y) => `M0 ${y}H${width - 1}`)];
    const label = (x, y, text) => lettered(text, lettering, x, y);
    const away = (margin + 0.48) / 2;
    fill(
      this.#grid,
      svg("path", { d: path.join("") }),
      svg("rect", { width: width - 1, height: height - 1 }),
      starPoints(width, height).map(([cx, cy]) => svg("circle", { cx, cy, r: 0.045 + 0.003 * width })),
      this.#labelled && [
        columns.map((x) => [-away, height - 1 + away].map((y) => label(x, y, COLUMNS[x]))),
        rows.map((y) => [-away, width - 1 + away].map((x) => label(x, y, height - y))),
      ],
    );
    this.#stones = [];
    fill(this.#stoneLayer);
    fill(this.pointerLayer);
  }

  #place(stones, dead) {
    [...stones].forEach((letter, at) => {
      const color = COLOR_OF[letter];
      if (color !== this.colorAt(at)) {
        this.#stones[at]?.shape.remove();
        this.#stones[at] = color && { color, shape: this.#stoneLayer.appendChild(this.stone(at, color, "stone")) };
      }
      this.#stones[at]?.shape.classList.toggle("dead", dead.has(at));
    });
  }

  #square(at, side, kind, attributes = {}) {
    const shape = { x: -side / 2, y: -side / 2, width: side, height: side };
    return svg("rect", { class: kind, ...shape, ...this.placed(at), ...attributes });
  }

  #line({ color, moves }) {
    return moves.map((at, index) => {
      const mover = index % 2 ? other(color) : color;
      return (
        at !== null &&
        moves.indexOf(at) === index && [
          this.stone(at, mover, "expected"),
          svg("g", { class: `number on-${mover}`, ...this.placed(at) }, lettered(index + 1, 0.52, 0, 0)),
        ]
      );
    });
  }

  #spot({ at, kind, label }) {
    return (
      at !== null &&
      svg(
        "g",
        { class: `spot ${kind}`, ...this.placed(at) },
        svg("circle", { r: 0.46 }),
        label && lettered(label, label.length > 2 ? 0.38 : 0.48, 0, 0),
      )
    );
  }
}
