// Shows the view that the address names. A view is a function that returns its element, and stops when `signal` aborts.

import { showArchive } from "./archive.js";
import { fill } from "./dom.js";
import { recall, remember } from "./memory.js";
import { showGame } from "./play.js";
import { showReview } from "./review.js";
import { showSetup } from "./setup.js";
import { Socket } from "./socket.js";
import { showLiveGame, showWatch } from "./watch.js";
import { titled } from "./words.js";

const VIEWS = new Map([
  ["play", [showSetup, showGame]],
  ["watch", [showWatch, showLiveGame]],
  ["review", [showArchive, showReview]],
]);

const socket = new Socket((up) => (document.getElementById("offline").hidden = up));
let shown;

function route() {
  let [name, id] = location.hash.slice(1).split("/");
  if (!VIEWS.has(name)) [name, id] = ["play"];
  if (name === "play" && !id && (id = recall("game"))) history.replaceState(null, "", `#play/${id}`);
  shown?.abort();
  shown = new AbortController();
  socket.follow();
  const [overview, single] = VIEWS.get(name);
  const main = document.querySelector("main");
  fill(main, (id && id !== "new" ? single : overview)({ id, socket, signal: shown.signal }));
  for (const link of document.querySelectorAll(".top nav a"))
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.title = `${titled(name)} · gobot`;
}

const root = document.documentElement;
root.dataset.theme = recall("theme") ?? "";
document.getElementById("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  remember("theme", root.dataset.theme);
});

addEventListener("hashchange", () => {
  route();
  document.querySelector("main").focus({ preventScroll: true });
  scrollTo(0, 0);
});
route();
