// Past games, results by opponent, and the way in for an SGF file.

import { get, upload } from "./api.js";
import { attempt, bar, fill, html, nothing, pager, section, table } from "./dom.js";
import { titled, when } from "./words.js";

const TONES = { won: "good", lost: "bad" };

function fileOpener(signal) {
  const open = (file) =>
    file &&
    attempt(async () => {
      location.hash = `review/${(await upload("api/reviews", file)).id}`;
    });
  const input = html("input", { type: "file", accept: ".sgf", class: "unseen" });
  input.addEventListener("change", async () => {
    await open(input.files[0]);
    input.value = "";
  });
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener(
    "drop",
    (event) => {
      event.preventDefault();
      open(event.dataTransfer.files[0]);
    },
    { signal },
  );
  return html("label", { class: "drop" }, input, html("b", {}, "Open an SGF file"), "or drop one here");
}

const named = ({ opponent, server }) => [html("bdi", {}, opponent), " ", html("small", {}, server.toUpperCase())];

function gameTable(games) {
  if (!games.length) return nothing("Finished games will be listed here.");
  return table(
    ["Opponent", "Bot's result", "Board", "When"],
    games.map((game) => [
      html("a", { href: `#review/${game.id}` }, named(game)),
      [html("span", { class: `pill ${TONES[game.outcome] ?? ""}` }, titled(game.outcome)), " ", game.result],
      game.size,
      when(game.time),
    ]),
  );
}

function tallyTable(tallies, onPick) {
  if (!tallies.length) return nothing("No results yet.");
  return table(
    ["Opponent", "Bot won", "Lost", ""],
    tallies.map(({ server, opponent, won, lost }) => [
      html("button", { class: "link", onclick: () => onPick({ server, opponent }) }, named({ server, opponent })),
      won,
      lost,
      won + lost > 0 && bar("record", won / (won + lost), "Share won"),
    ]),
  );
}

export function showArchive({ signal }) {
  const [games, opponents] = [html("div", { class: "games" }), html("div", { class: "opponents" })];

  const load = (filter, page) =>
    attempt(async () => {
      const found = await get("api/records", { ...filter, page });
      fill(
        games,
        "opponent" in filter &&
          html(
            "p",
            { class: "spread" },
            html("span", {}, "Against ", named(filter)),
            html("button", { class: "link", onclick: () => load({}, 0) }, "Show all"),
          ),
        gameTable(found.games),
        pager(page, found.more, (to) => load(filter, to)),
      );
    });

  const loadOpponents = (page) =>
    attempt(async () => {
      const { tallies, more } = await get("api/opponents", { page });
      fill(
        opponents,
        tallyTable(tallies, (filter) => load(filter, 0)),
        pager(page, more, loadOpponents),
      );
    });

  loadOpponents(0);
  load({}, 0);
  return html(
    "div",
    { class: "sheet archive" },
    fileOpener(signal),
    section("Past games", games),
    section("Results by opponent", opponents),
  );
}
