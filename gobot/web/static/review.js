// Steps through a game while the daemon analyses it.

import { post } from "./api.js";
import { Board, withStone } from "./board.js";
import { fill, html, nothing, section, shortcuts, stoneIcon, svg } from "./dom.js";
import { Graph } from "./graph.js";
import { captures, playerRow } from "./players.js";
import { COLORS, describeResult, describeTurn, lead, percent, vertex } from "./words.js";

const LINGER_MS = 500;
const STEPS = [
  ["First move", -Infinity, "M7 6v12M17 6l-6 6 6 6"],
  ["Back 10", -10, "M12 6l-6 6 6 6M18 6l-6 6 6 6"],
  ["Back", -1, "M15 6l-6 6 6 6"],
  ["Forward", 1, "M9 6l6 6-6 6"],
  ["Forward 10", 10, "M6 6l6 6-6 6M12 6l6 6-6 6"],
  ["Last move", Infinity, "M17 6v12M7 6l6 6-6 6"],
];

/** Ownership comes as a letter a point, from a for White's to u for Black's. */
const share = (letter) => (letter.charCodeAt(0) - "k".charCodeAt(0)) / 10;

const row = (attributes, ...cells) =>
  html(
    "button",
    { class: "row", ...attributes },
    cells.map((cell) => html("span", {}, cell)),
  );

class Review {
  #record;
  #stones;
  #verdicts = [];
  #deeper = new Map();
  #mistakes = [];
  #number = 0;
  #line = null;
  #lingering;
  #asking = false;
  #signal;
  #board = new Board();
  #graph;
  #players = html("div");
  #status = html("p", { class: "spread position", role: "status" });
  #progress = html("progress", { "aria-label": "Analysis" });
  #candidates = html("div", { class: "candidates" });
  #mistakeList = html("div", { class: "mistakes" });
  #shows = { Ownership: true, Candidates: true };

  constructor(record, signal) {
    [this.#record, this.#signal] = [record, signal];
    this.#stones = [record.stones];
    for (const { color, at, captured, stones } of record.turns) {
      this.#stones.push(stones ?? withStone(this.#stones.at(-1), color, at, captured));
    }
    this.#graph = new Graph(record.turns.length, (number) => this.#seek(number));
    const step = (by) => () => this.#seek(this.#number + by);
    const toggles = Object.keys(this.#shows).map((name) =>
      html(
        "label",
        {},
        html("input", {
          type: "checkbox",
          checked: true,
          onchange: ({ target }) => {
            this.#shows[name] = target.checked;
            this.#drawBoard();
          },
        }),
        name,
      ),
    );
    this.element = html(
      "div",
      { class: "stage review" },
      this.#board.element,
      html(
        "div",
        { class: "panel" },
        html(
          "div",
          { class: "card" },
          this.#players,
          html(
            "div",
            { class: "actions steps" },
            STEPS.map(([label, by, d]) =>
              html(
                "button",
                { class: "icon", "aria-label": label, title: label, onclick: step(by) },
                svg("svg", { viewBox: "0 0 24 24" }, svg("path", { d })),
              ),
            ),
          ),
          this.#graph.element,
          this.#progress,
          this.#status,
          html("div", { class: "toggles" }, toggles),
        ),
        section("Best moves here", this.#candidates),
        section("Largest mistakes", this.#mistakeList),
        html(
          "div",
          { class: "card about" },
          html("p", { class: "faint" }, [describeResult(record.result), ...record.facts].filter(Boolean).join(" · ")),
          record.comment ? html("p", { class: "comment" }, record.comment) : null,
          record.hasSgf && html("a", { href: `api/reviews/${record.id}/sgf`, download: true }, "Download SGF"),
        ),
      ),
    );
    shortcuts(
      {
        ArrowLeft: step(-1),
        ArrowRight: step(1),
        PageUp: step(-10),
        PageDown: step(10),
        Home: step(-Infinity),
        End: step(Infinity),
        m: () => this.#seekNextMistake(),
        o: () => toggles[0].click(),
        c: () => toggles[1].click(),
      },
      signal,
    );
    this.#seek(0);
    this.#drawMistakes();
  }

  learn({ first, verdicts, mistakes }) {
    const hadVerdict = Boolean(this.#verdict);
    verdicts.forEach((verdict, index) => (this.#verdicts[first + index] = verdict));
    const listed = JSON.stringify(this.#mistakes);
    this.#mistakes = mistakes;
    if (listed !== JSON.stringify(mistakes) || this.#analysed) this.#drawMistakes();
    if (hadVerdict) this.#drawGraph();
    else this.#draw();
    if (this.#analysed) this.#lookDeeper();
  }

  get #analysed() {
    return this.#verdicts.length === this.#stones.length;
  }

  get #verdict() {
    return this.#deeper.get(this.#number) ?? this.#verdicts[this.#number];
  }

  #seek(number) {
    [this.#number, this.#line] = [Math.max(0, Math.min(this.#record.turns.length, number)), null];
    this.#draw();
    clearTimeout(this.#lingering);
    this.#lingering = setTimeout(() => this.#lookDeeper(), LINGER_MS);
  }

  #seekNextMistake() {
    const before = this.#mistakes.map(({ number }) => number - 1).sort((a, b) => a - b);
    if (before.length) this.#seek(before.find((number) => number > this.#number) ?? before[0]);
  }

  async #lookDeeper() {
    const number = this.#number;
    if (this.#asking || this.#deeper.has(number) || this.#signal.aborted) return;
    this.#asking = true;
    // If this fails, the first pass still stands.
    const verdict = await post(`api/reviews/${this.#record.id}/look`, { number }).catch(() => null);
    this.#asking = false;
    if (verdict) this.#deeper.set(number, verdict);
    if (number !== this.#number) return this.#lookDeeper();
    const rows = this.#candidates.children;
    const focused = [...rows].indexOf(document.activeElement);
    this.#draw();
    rows[Math.min(focused, rows.length - 1)]?.focus({ preventScroll: true });
  }

  #draw() {
    const [record, number, verdict] = [this.#record, this.#number, this.#verdict];
    const last = record.turns[number - 1];
    const prisoners = last?.prisoners ?? record.prisoners;
    this.element.dataset.number = number;
    fill(
      this.#players,
      COLORS.map((color) => playerRow(color, record.players[color], null, captures(prisoners[color]))),
    );
    fill(
      this.#status,
      html("span", {}, html("b", {}, `${number} / ${record.turns.length}`), " ", last && describeTurn(last, record)),
      verdict &&
        html(
          "span",
          { class: "faint" },
          `Black ${percent(verdict.winrate)} · `,
          html("span", { class: "lead" }, lead(verdict.lead)),
        ),
    );
    fill(
      this.#candidates,
      verdict ? verdict.candidates.map((candidate) => this.#candidateRow(candidate)) : nothing("Analysing…"),
    );
    this.#drawBoard();
    this.#drawGraph();
  }

  #candidateRow(candidate) {
    const { toMove } = this.#verdict;
    const show = (line) => () => {
      this.#line = line;
      this.#drawBoard();
    };
    const [enter, leave] = [show({ color: toMove, moves: candidate.line }), show(null)];
    return row(
      { onpointerenter: enter, onfocus: enter, onclick: enter, onpointerleave: leave, onblur: leave },
      [stoneIcon(toMove), html("b", {}, vertex(candidate.at, this.#record))],
      percent(candidate.winrate),
      lead(candidate.lead),
      html("small", {}, `${candidate.visits} visits`),
    );
  }

  #drawMistakes() {
    const rows = this.#mistakes.map(({ number, winrate, points }) => {
      const { color, at } = this.#record.turns[number - 1];
      return row(
        { onclick: () => this.#seek(number - 1) },
        [stoneIcon(color), html("b", {}, vertex(at, this.#record))],
        `−${percent(winrate)}`,
        `−${points.toFixed(1)} pts`,
        html("small", {}, `move ${number}`),
      );
    });
    fill(this.#mistakeList, rows.length ? rows : nothing(this.#analysed ? "None worth the name." : "Analysing…"));
  }

  #drawBoard() {
    const [{ width, height, turns }, number, verdict] = [this.#record, this.#number, this.#verdict];
    const spots = (this.#shows.Candidates && verdict ? verdict.candidates : []).map(({ at, winrate }, rank) => ({
      at,
      kind: rank ? "candidate" : "candidate best",
      label: String(Math.round(100 * winrate)),
    }));
    for (const mistake of this.#mistakes.filter((each) => [number, number + 1].includes(each.number))) {
      const { at } = turns[mistake.number - 1];
      spots.push({ at, kind: "mistake", label: spots.every((spot) => spot.at !== at) && "?" });
    }
    const last = turns[number - 1]?.at;
    this.#board.draw({
      width,
      height,
      stones: this.#stones[number],
      line: this.#line,
      last: spots.some(({ at }) => at === last) ? null : last,
      spots: this.#line ? [] : spots,
      ownership: this.#shows.Ownership && verdict ? [...verdict.ownership].map(share) : [],
    });
  }

  #drawGraph() {
    this.#graph.draw(this.#verdicts, this.#mistakes, this.#number);
    this.#progress.value = this.#verdicts.length / this.#stones.length;
    this.element.dataset.analysed = this.#analysed;
  }
}

export function showReview({ id, socket, signal }) {
  const [holder, problem] = [html("div"), html("div")];
  let review;
  const fail = (reason) => fill(problem, nothing(reason, " ", html("a", { href: "#review" }, "Back to the list")));
  socket.follow(
    { feed: "review", id },
    {
      start: () => fill(problem),
      record(record) {
        review ??= new Review(record, signal);
        fill(holder, review.element);
      },
      verdicts: (batch) => review.learn(batch),
      gone: fail,
      refused: fail,
    },
  );
  return html("div", {}, problem, holder);
}
