// Picks a point of a board by mouse, finger or keyboard.

import { fill, html, svg } from "./dom.js";
import { vertex } from "./words.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FINGER_PIXELS = 26;

export class Pointer {
  #board;
  #ghostAt;
  #at = null;
  #aimed = false;
  #spoken = html("span", { class: "unseen", "aria-live": "polite" });

  /** `ghostAt(at)` names the colour of the stone that picking a point would put there, if any. */
  constructor(board, { ghostAt, onPick }, signal) {
    [this.#board, this.#ghostAt] = [board, ghostAt];
    const { element } = board;
    element.tabIndex = 0;
    element.setAttribute("role", "application");
    element.setAttribute("aria-label", "Go board. Arrow keys move, and Enter plays.");
    element.append(this.#spoken);

    let byFinger = false;
    element.addEventListener("pointerdown", (event) => (byFinger = event.pointerType === "touch"));
    element.addEventListener("pointermove", (event) => event.pointerType === "touch" || this.#go(this.#under(event)));
    element.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.#go(null));
    element.addEventListener("focus", () => element.matches(":focus-visible") && !this.#aimed && this.#step(0, 0));
    element.addEventListener("blur", () => this.#go(null));
    element.addEventListener("click", (event) => {
      const at = this.#under(event);
      // Where a finger covers several points, the first tap aims and the second plays.
      const aiming = byFinger && at !== this.#at && board.picture.getScreenCTM().a < FINGER_PIXELS;
      this.#go(byFinger && !aiming ? null : at, aiming);
      if (at !== null && !aiming) onPick(at);
    });
    addEventListener(
      "keydown",
      (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || !board.width) return;
        if (event.key in STEPS && !event.target.matches("input, select")) this.#step(...STEPS[event.key]);
        else if (["Enter", " "].includes(event.key) && event.target === element) {
          if (this.#at === null) this.#step(0, 0);
          else onPick(this.#at);
        } else return;
        event.preventDefault();
      },
      { signal },
    );
  }

  redraw() {
    const board = this.#board;
    if (this.#at >= board.width * board.height) this.#at = null;
    const at = this.#at;
    const ghost = at !== null && this.#ghostAt(at);
    const corners = "M-.5-.2v-.3h.3M.2-.5h.3v.3M.5.2v.3h-.3M-.2.5h-.3v-.3";
    fill(
      board.pointerLayer,
      ghost ? board.stone(at, ghost, "ghost") : null,
      at !== null && this.#aimed && svg("path", { class: "cursor", d: corners, ...board.placed(at) }),
    );
  }

  #go(at, aimed = false) {
    if (at === this.#at && aimed === this.#aimed) return;
    [this.#at, this.#aimed] = [at, aimed];
    this.redraw();
  }

  #step(right, down) {
    const { width, height, element } = this.#board;
    const within = (value, side) => Math.max(0, Math.min(side - 1, value));
    const at =
      this.#at === null
        ? (height >> 1) * width + (width >> 1)
        : within(Math.floor(this.#at / width) + down, height) * width + within((this.#at % width) + right, width);
    this.#go(at, true);
    element.focus({ preventScroll: true });
    this.#spoken.textContent = `${vertex(at, this.#board)}, ${this.#board.colorAt(at) ?? "empty"}`;
  }

  #under({ clientX, clientY }) {
    const { width, height, picture } = this.#board;
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
    const [column, row] = [Math.round(x), Math.round(y)];
    return column >= 0 && column < width && row >= 0 && row < height ? row * width + column : null;
  }
}
