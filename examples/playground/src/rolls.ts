// Draws one real roll of each output: its value, its dice and its story.
import { make } from "./dom.ts";
import type { Die, Rolls } from "./protocol.ts";

function dieOf({ sides, face, kept, rerolled, exploded }: Die): HTMLElement {
  const fates = [!kept && "dropped", rerolled && "rerolled", exploded && "exploded"].filter(
    Boolean,
  );
  const title = [sides ? `d${sides}` : "card", ...fates].join(", ");
  const mark = make("sup", {}, (rerolled ? "↻" : "") + (exploded ? "!" : ""));
  const className = ["die", sides === 6 ? "cube" : sides ? "round" : "card", ...fates].join(" ");
  return make("span", { className, title }, kept ? face : make("s", {}, face), mark);
}

export function rollsOf({ rolls, more }: Rolls): HTMLElement[] {
  const parts = rolls.map(({ label, value, story, dice, moreDice }) => {
    const tray = make(
      "span",
      { className: "tray" },
      ...dice.map(dieOf),
      moreDice ? `and ${moreDice} more` : "",
    );
    const summary = make("summary", {}, make("span", {}, label), make("strong", {}, value), tray);
    return make("details", { className: "roll" }, summary, make("pre", {}, story));
  });
  const note = "Each line is a separate roll, so a name can have another value on each.";
  return [
    ...(rolls.length > 1 ? [make("p", { className: "separate" }, note)] : []),
    ...parts,
    ...(more ? [make("p", {}, `and ${more} more rows`)] : []),
  ];
}
