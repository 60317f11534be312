// How points, results and numbers are written.

export const COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ";
export const COLORS = ["black", "white"];

export const other = (color) => (color === "black" ? "white" : "black");
export const titled = (word) => word[0].toUpperCase() + word.slice(1);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;

/** Points are numbered row by row from the top left, and null is the pass. */
export function vertex(at, { width, height }) {
  return at === null ? "pass" : COLUMNS[at % width] + (height - Math.floor(at / width));
}

export function describeTurn({ color, at }, size) {
  return `${titled(color)} ${at === null ? "passed" : `played ${vertex(at, size)}`}`;
}

export const lead = (forBlack) => `${forBlack < 0 ? "W" : "B"}+${Math.abs(forBlack).toFixed(1)}`;

const ENDINGS = { R: "by resignation", T: "on time", F: "by forfeit" };

/** A result as SGF writes it, such as B+R, in words. */
export function describeResult(result) {
  const [, winner, how] = /^([BW])\+(.*)$/i.exec(result) ?? [];
  if (!winner) return { 0: "The game is a draw", Void: "No result", "?": "Unfinished" }[result] ?? result;
  const margin = Number(how) ? `by ${counted(Number(how), "point")}` : (ENDINGS[how[0]?.toUpperCase()] ?? "");
  return `${winner.toUpperCase() === "B" ? "Black" : "White"} wins ${margin}`.trim();
}

export function when(epochSeconds) {
  const date = new Date(1000 * epochSeconds);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle: "short" } : { dateStyle: "medium" });
}
