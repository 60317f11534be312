// The two players of a game, each with whatever a view puts at the end of the row.

import { html, stoneIcon } from "./dom.js";

export function playerRow(color, { name, detail }, toMove, aside) {
  return html(
    "div",
    { class: `player ${color === toMove ? "to-move" : ""}` },
    stoneIcon(color),
    html("span", { class: "name" }, html("bdi", {}, name), detail ? html("small", {}, detail) : null),
    aside,
  );
}

export const captures = (stones) => html("span", { class: "aside captures" }, html("b", {}, stones), " captured");
