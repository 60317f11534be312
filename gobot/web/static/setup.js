// The form for a new game, beside the board that it would start on.

import { get, post } from "./api.js";
import { Board, withStone } from "./board.js";
import { attempt, fill, html, stoneIcon } from "./dom.js";
import { recall, remember } from "./memory.js";
import { enterGame } from "./play.js";
import { Pointer } from "./pointer.js";

const field = (label, control) => html("label", { class: "field" }, label, control);
const options = (pairs) => pairs.map(([value, label]) => html("option", { value }, label));

function choices(legend, name, pairs) {
  return html(
    "fieldset",
    { class: "field wide" },
    html("legend", {}, legend),
    html(
      "div",
      { class: "segments" },
      pairs.map(([value, label], index) =>
        html("label", {}, html("input", { type: "radio", name, value, checked: !index }), label),
      ),
    ),
  );
}

function controls(menu) {
  return [
    html("h1", { class: "wide" }, "New game"),
    choices(
      "Board",
      "size",
      Object.keys(menu.handicaps).map((side) => [side, `${side}×${side}`]),
    ),
    choices("You play", "color", [
      ["black", [stoneIcon("black"), "Black"]],
      ["white", [stoneIcon("white"), "White"]],
      ["random", "Either"],
    ]),
    field("Opponent", html("select", { name: "kind" }, options(menu.agents.map(({ kind }) => [kind, kind])))),
    field("Level", html("select", { name: "level" }, options(menu.levels))),
    html("p", { class: "wide faint about" }),
    field("Handicap", html("select", { name: "handicap" })),
    field(
      "Komi",
      html("input", {
        name: "komi",
        type: "number",
        step: 0.5,
        min: -menu.mostKomi,
        max: menu.mostKomi,
        required: true,
      }),
    ),
    html(
      "label",
      { class: "field wide" },
      "Rules",
      html("select", { name: "rules" }, options(menu.rules.map(({ name, label }) => [name, label]))),
    ),
    html("button", { class: "primary wide" }, "Start game"),
    html("p", { class: "wide faint centred invitation" }, "Or just put a stone on the board."),
  ];
}

export function showSetup({ signal }) {
  const board = new Board();
  const form = html("form", { class: "card setup" });
  const fields = form.elements;
  let menu;
  let starting = false;

  const terms = () => Object.fromEntries(new FormData(form));
  const movesFirst = () => fields.color.value === (Number(fields.handicap.value) ? "white" : "black");
  const ghostAt = (at) => menu && !starting && movesFirst() && !board.colorAt(at) && fields.color.value;
  const pointer = new Pointer(board, { ghostAt, onPick: (at) => ghostAt(at) && start(at) }, signal);

  function draw(at = null) {
    const side = Number(fields.size.value);
    let stones = menu.handicaps[side][fields.handicap.value];
    if (at !== null) stones = withStone(stones, fields.color.value, at, []);
    board.draw({ width: side, height: side, stones, last: at });
    pointer.redraw();
  }

  function offerHandicaps(wanted) {
    const offered = Object.keys(menu.handicaps[fields.size.value]);
    fill(fields.handicap, options(offered.map((stones) => [stones, stones === "0" ? "None" : `${stones} stones`])));
    fields.handicap.value = offered.includes(wanted) ? wanted : "0";
  }

  function update(changed) {
    const handicap = fields.handicap.value;
    if (changed === "size") offerHandicaps(handicap);
    if (changed === "rules" || changed === "handicap" || handicap !== fields.handicap.value) {
      const usual = menu.rules.find(({ name }) => name === fields.rules.value).komi;
      fields.komi.value = Number(fields.handicap.value) ? menu.handicapKomi : usual;
    }
    const agent = menu.agents.find(({ kind }) => kind === fields.kind.value);
    fields.level.disabled = !agent.hasLevels;
    form.querySelector(".about").textContent = agent.about;
    form.querySelector(".invitation").hidden = !movesFirst();
    draw();
  }

  async function start(at = null) {
    if (starting || !form.reportValidity()) return;
    starting = true;
    draw(at);
    starting = await attempt(async () => {
      const game = await post("api/games", { ...terms(), first_move: at, replaces: recall("game") });
      remember("terms", terms());
      remember("game", game.id);
      if (!signal.aborted) enterGame(game);
    });
    if (!starting) draw();
  }

  form.addEventListener("change", (event) => update(event.target.name));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start();
  });
  attempt(async () => {
    menu = await get("api/options");
    fill(
      form,
      controls(menu),
      recall("game") && html("a", { class: "wide centred", href: "#play" }, "Back to your last game"),
    );
    const last = { ...menu.defaults, ...recall("terms") };
    if (!(last.size in menu.handicaps)) last.size = menu.defaults.size;
    for (const [name, usual] of Object.entries(menu.defaults)) {
      fields[name].value = last[name];
      if (!fields[name].value) fields[name].value = usual;
    }
    offerHandicaps(String(last.handicap));
    update();
  });
  return html("div", { class: "stage" }, board.element, html("div", { class: "panel" }, form));
}
