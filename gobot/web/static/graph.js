// Black's chance of winning through a game: the more of the picture is dark, the better for Black.
// The line is Black's lead in points.

import { fill, html, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [320, 96];
const NARROWEST_POINTS = 10;

export class Graph {
  #moves;
  #picture = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Win rate by move" });
  element = html("div", { class: "graph" }, this.#picture);

  constructor(moves, onSeek) {
    this.#moves = Math.max(1, moves);
    const seek = (event) => {
      const box = this.#picture.getBoundingClientRect();
      if (event.buttons) onSeek(Math.round((this.#moves * (event.clientX - box.left)) / box.width));
    };
    this.element.addEventListener("pointerdown", (event) => {
      this.element.setPointerCapture(event.pointerId);
      seek(event);
    });
    this.element.addEventListener("pointermove", seek);
  }

  /** `verdicts` runs from the start as far as the analysis has come. */
  draw(verdicts, mistakes, current) {
    const x = (number) => (WIDTH * number) / this.#moves;
    const y = (number) => HEIGHT * (1 - verdicts[number].winrate);
    const widest = 1.1 * Math.max(NARROWEST_POINTS, ...verdicts.map(({ lead }) => Math.abs(lead)));
    const curve = verdicts.map((_, number) => `${x(number)} ${y(number)}`).join("L");
    const leads = verdicts.map(({ lead }, number) => `${x(number)} ${(HEIGHT / 2) * (1 - lead / widest)}`).join("L");
    fill(
      this.#picture,
      curve
        ? [
            svg("path", { class: "white", d: `M0 0L${curve}V0Z` }),
            svg("path", { class: "black", d: `M0 ${HEIGHT}L${curve}V${HEIGHT}Z` }),
            svg("path", { class: "lead", d: `M${leads}` }),
          ]
        : null,
      svg("path", { class: "even", d: `M0 ${HEIGHT / 2}H${WIDTH}` }),
      svg("path", { class: "now", d: `M${x(current)} 0V${HEIGHT}` }),
      mistakes.map(({ number }) => svg("circle", { class: "mistake", cx: x(number), cy: y(number), r: 3.5 })),
    );
  }
}
