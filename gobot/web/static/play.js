// A game against the bot.

import { post } from "./api.js";
import { Board, withStone } from "./board.js";
import { attempt, fill, html, nothing, notify, shortcuts } from "./dom.js";
import { recall, remember } from "./memory.js";
import { captures, playerRow } from "./players.js";
import { Pointer } from "./pointer.js";
import { COLORS, counted, describeResult, describeTurn, other, percent, vertex } from "./words.js";

const CONFIRM_MS = 4000;
let justStarted;

/** Goes to a new game, and shows it without waiting for the socket. */
export function enterGame(game) {
  justStarted = game;
  location.hash = `play/${game.id}`;
}

function headline(game, hint) {
  const latest = game.last ? `${describeTurn(game.last, game)}.` : "";
  const dead = game.count && `${counted(game.count.dead.length, "dead stone")}.`;
  switch (game.phase) {
    case "yours":
      if (!hint) return ["Your move", latest];
      return [
        hint.at === null ? "Try a pass" : `Try ${vertex(hint.at, game)}`,
        `It gives you a ${percent(hint.winrate)} chance.`,
      ];
    case "loading":
      return ["Getting ready…", "The opponent is loading."];
    case "thinking":
      return ["Thinking…", latest];
    case "counting":
      return ["Counting…", "Both players passed."];
    case "stuck":
      return ["The opponent cannot play", game.problem];
    case "scoring":
      return [
        describeResult(game.count.result),
        game.count.disputable ? `${dead} Pick a group to change it.` : "Every stone counts as alive.",
      ];
    default:
      return [describeResult(game.result), dead ?? `After ${counted(game.moves, "move")}.`];
  }
}

/** The game as it will be once the daemon has this move, from what it said that each point captures. */
function foreseen(game, at) {
  const captured = at === null ? [] : game.legal[at];
  const captor = captured.includes(at) ? other(game.you) : game.you;
  return {
    ...game,
    phase: "thinking",
    stones: withStone(game.stones, game.you, at, captured),
    last: { color: game.you, at },
    moves: game.moves + 1,
    toMove: other(game.you),
    canUndo: true,
    prisoners: { ...game.prisoners, [captor]: game.prisoners[captor] + captured.length },
  };
}

export function showGame({ id, socket, signal }) {
  const path = `api/games/${encodeURIComponent(id)}`;
  let confirmed, game, hint, confirmTimer;
  let revision = -1;
  let requests = Promise.resolve();

  const board = new Board();
  const ghostAt = (at) => game?.phase === "yours" && at in game.legal && game.you;
  const pointer = new Pointer(board, { ghostAt, onPick: pick }, signal);
  const [players, status] = [html("div"), html("div", { class: "status", role: "status" })];
  const terms = html("p", { class: "faint centred" });
  const button = (label, onclick, key) => html("button", { onclick, "aria-keyshortcuts": key }, label);
  const buttons = {
    pass: button("Pass", () => play(null), "p"),
    undo: button("Undo", () => send("undo"), "u"),
    hint: button("Hint", askForHint, "h"),
    resign: button("Resign", resign, "r"),
    accept: button("Accept count", () => send("accept"), "a"),
    resume: button("Play on", () => send("undo")),
    retry: button("Try again", () => send("retry")),
    review: html("a", { class: "button", href: `#review/play-${id}` }, "Review"),
    again: html("a", { class: "button", href: "#play/new" }, "New game"),
    sgf: html("a", { class: "button", href: `${path}/sgf`, download: true }, "Download SGF"),
  };
  buttons.accept.classList.add("primary");
  const { again, sgf, ...actions } = buttons;
  const stage = html(
    "div",
    { class: "stage", hidden: true },
    board.element,
    html(
      "div",
      { class: "panel" },
      html("div", { class: "card game" }, status, html("div", { class: "actions" }, Object.values(actions)), players),
      html("div", { class: "actions" }, again, sgf),
      terms,
      html(
        "p",
        { class: "keys" },
        [
          ["←↑↓→", "aim"],
          ["Enter", "play"],
          ["P", "pass"],
          ["U", "undo"],
          ["H", "hint"],
        ].map(([key, effect]) => html("span", {}, html("kbd", {}, key), effect)),
      ),
    ),
  );

  function draw() {
    const { phase, count } = game;
    const playing = !["scoring", "over"].includes(phase);
    Object.assign(stage.dataset, { phase, moves: game.moves });
    stage.hidden = false;
    board.draw({ ...game, ...count, last: game.last?.at, spots: hint ? [{ at: hint.at, kind: "best hint" }] : [] });
    pointer.redraw();
    const [title, detail] = headline(game, hint);
    fill(status, html("h1", {}, title), html("p", {}, detail));
    fill(
      players,
      COLORS.map((color) =>
        playerRow(
          color,
          color === game.you ? { name: "You" } : game.opponent,
          playing && game.toMove,
          captures(game.prisoners[color]),
        ),
      ),
    );
    terms.textContent = `${game.terms} · move ${game.moves}`;
    for (const name of ["pass", "undo", "hint", "resign"]) buttons[name].hidden = !playing;
    buttons.accept.hidden = buttons.resume.hidden = phase !== "scoring";
    buttons.retry.hidden = phase !== "stuck";
    buttons.review.hidden = phase !== "over";
    buttons.again.classList.toggle("primary", phase === "over");
    buttons.pass.disabled = buttons.hint.disabled = phase !== "yours";
    buttons.undo.disabled = !game.canUndo;
  }

  /** The same state comes in a reply and over the socket, in either order. */
  function receive(latest) {
    if (latest.revision <= revision) return;
    [revision, confirmed, game, hint] = [latest.revision, latest, latest, null];
    draw();
  }

  /** One at a time, so that a quick undo cannot overtake the move that it takes back. */
  function send(action, body) {
    requests = requests.then(async () => {
      if (await attempt(async () => receive(await post(`${path}/${action}`, body)))) return;
      game = confirmed;
      draw();
    });
  }

  function play(at) {
    send("move", { at, number: game.moves });
    [game, hint] = [foreseen(game, at), null];
    draw();
  }

  function pick(at) {
    if (game.phase === "scoring" && game.count.disputable && board.colorAt(at)) send("toggle", { at });
    else if (ghostAt(at)) play(at);
    else if (game.phase === "yours" && at in game.forbidden) notify(`${game.forbidden[at]}.`);
  }

  async function askForHint() {
    const asked = game;
    buttons.hint.disabled = true;
    await attempt(async () => {
      const answer = await post(`${path}/hint`);
      if (game === asked) hint = answer;
    });
    draw();
  }

  function resign() {
    const sure = buttons.resign.classList.contains("danger");
    const ask = (asking) => {
      buttons.resign.classList.toggle("danger", asking);
      buttons.resign.textContent = asking ? "Sure?" : "Resign";
    };
    ask(!sure);
    clearTimeout(confirmTimer);
    if (sure) send("resign");
    else confirmTimer = setTimeout(ask, CONFIRM_MS, false);
  }

  const keyed = Object.values(buttons).filter((each) => each.hasAttribute("aria-keyshortcuts"));
  // A key that is held down would confirm its own resignation, or undo the whole game.
  const press = (each) => (event) => game && !each.hidden && !event.repeat && each.click();
  shortcuts(Object.fromEntries(keyed.map((each) => [each.getAttribute("aria-keyshortcuts"), press(each)])), signal);
  if (justStarted?.id === id) receive(justStarted);
  justStarted = null;
  socket.follow(
    { feed: "game", id },
    {
      start: () => (revision = -1),
      game: receive,
      gone(reason) {
        if (recall("game") === id) remember("game", null);
        notify(reason);
        location.replace("#play/new");
      },
      refused: (reason) => stage.replaceWith(nothing(reason, " ", html("a", { href: "#play/new" }, "New game"))),
    },
  );
  return stage;
}
