// What the bot is doing on the servers. The daemon sends only what has changed.

import { Board } from "./board.js";
import { bar, fill, html, nothing, notify, pager, section, table } from "./dom.js";
import { playerRow } from "./players.js";
import { COLORS, counted, lead, percent, vertex, when } from "./words.js";

const SMALL_BOARD_LINE = 4;

class LiveGame {
  #game = {};
  #large;
  #players = html("div");
  #outlook = html("div", { class: "outlook" });
  #terms = html("p", { class: "faint" });

  constructor(id, large) {
    this.#large = large;
    this.board = new Board({ labelled: large });
    const facts = [this.#players, this.#outlook, this.#terms];
    this.element = large
      ? html(
          "div",
          { class: "stage live" },
          this.board.element,
          html(
            "div",
            { class: "panel" },
            html("div", { class: "card" }, facts),
            html("a", { class: "button", href: "#watch" }, "All live games"),
          ),
        )
      : html("a", { class: "card live", href: `#watch/${id}` }, this.board.element, facts);
  }

  update(changes) {
    const game = Object.assign(this.#game, changes);
    const { board, line, outlook } = game;
    const shownLine = line && { ...line, moves: line.moves.slice(0, this.#large ? undefined : SMALL_BOARD_LINE) };
    if ("board" in changes || "line" in changes) {
      this.board.draw({ ...board, line: shownLine });
      this.element.dataset.moves = board.moves;
    }
    fill(
      this.#players,
      COLORS.map((color) => {
        const { time, overtime, short } = game.clocks[color];
        const clock = html("span", { class: `aside clock ${short ? "short" : ""}` }, html("small", {}, overtime), time);
        return playerRow(color, game.players[color], game.toMove, clock);
      }),
    );
    fill(
      this.#outlook,
      outlook && [
        bar("chances", outlook.winrate, "Black's chance of winning"),
        html(
          "p",
          { class: "spread" },
          html(
            "b",
            { class: "winrate" },
            `Bot ${percent(game.bot === "black" ? outlook.winrate : 1 - outlook.winrate)}`,
          ),
          html("span", { class: "faint" }, `${lead(outlook.lead)} · ${counted(outlook.visits, "visit")}`),
        ),
        html(
          "p",
          { class: "line" },
          shownLine && `Expects ${shownLine.moves.map((at) => vertex(at, board)).join(" ")}`,
        ),
      ],
    );
    this.#terms.textContent = [game.terms, `move ${board.moves}`, game.note].filter(Boolean).join(" · ");
  }
}

function tiles(status) {
  const tile = (label, value, note, kind = "") =>
    html(
      "div",
      { class: `card tile ${kind}` },
      html("h2", {}, label),
      html("b", {}, value),
      html("span", { class: "faint" }, note),
    );
  return [
    status.servers.map((server) =>
      tile(server.name, server.state, server.note, server.up ? "server up" : "server down"),
    ),
    !status.servers.length && tile("Servers", "None", "neither OGS nor KGS is set up"),
    tile("Games", status.games, `and ${status.pageGames} on this page`),
    tile("Load", status.thinking ? `${status.thinking} thinking` : "Idle", `${status.waiting} waiting`),
    tile("Visits per second", status.visitsPerSecond.toLocaleString("en"), status.agent, "speed"),
  ];
}

function challengeTable(challenges) {
  if (!challenges.length) return nothing("Nobody has challenged the bot since it started.");
  return table(
    ["When", "Player", "Game", "Answer"],
    challenges.map((challenge) => [
      when(challenge.time),
      [
        challenge.outgoing && "To ",
        html("bdi", {}, challenge.player),
        " ",
        html("small", {}, challenge.server.toUpperCase()),
      ],
      challenge.terms,
      challenge.refusal === null
        ? html("span", { class: "pill good" }, "Accepted")
        : [html("span", { class: "pill bad" }, "Declined"), " ", challenge.refusal],
    ]),
  );
}

export function showWatch({ socket }) {
  const [summary, boards] = [html("div", { class: "tiles" }), html("div", { class: "boards" })];
  const [pages, challenges] = [html("div"), html("div", { class: "challenges" })];
  let games = new Map();

  function follow(page) {
    socket.follow(
      { feed: "watch", page },
      {
        status: (status) => fill(summary, tiles(status)),
        challenges: (recent) => fill(challenges, challengeTable(recent)),
        order(order) {
          games = new Map(order.ids.map((id) => [id, games.get(id) ?? new LiveGame(id, false)]));
          fill(
            boards,
            [...games.values()].map((game) => game.element),
            !games.size && nothing("No game is being played on a server right now."),
          );
          fill(pages, pager(order.page, order.more, follow));
        },
        games: (changed) => Object.entries(changed).forEach(([id, changes]) => games.get(id).update(changes)),
        refused: notify,
      },
    );
  }

  follow(0);
  return html("div", { class: "sheet" }, summary, boards, pages, section("Recent challenges", challenges));
}

export function showLiveGame({ id, socket }) {
  const game = new LiveGame(id, true);
  game.element.hidden = true;
  const ended = nothing("This game is over. ", html("a", { href: "#review" }, "Find it under Review."));
  ended.hidden = true;
  socket.follow(
    { feed: "watch", id },
    {
      order: ({ ids }) => (ended.hidden = ids.length > 0),
      games(changed) {
        game.element.hidden = false;
        game.update(changed[id]);
      },
      refused: notify,
    },
  );
  return html("div", {}, ended, game.element);
}
