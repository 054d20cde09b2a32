// Encodes a program and its settings in the part of the URL after `#`, and decodes them again.
// Links, the browser's history and drafts all use this form, such as `#dice=3d6&view=at-least`.
import type { Program } from "./protocol.ts";

/** The settings that ask for exact odds, and not an estimate. */
export const EXACTLY = { trials: 0, seed: null, exactRows: 0 };
/** An empty program with the default settings. */
export const PLAIN: Program = {
  text: "",
  data: [],
  dialect: "oddsmith",
  view: "",
  exact: false,
  ...EXACTLY,
};
export const NOTATIONS: Record<string, string> = {
  oddsmith: "oddsmith",
  anydice: "AnyDice",
  roll20: "Roll20",
  foundry: "Foundry",
  avrae: "Avrae",
};
/** The number of trials that `simulate=1` stands for. */
const USUAL_TRIALS = 10_000;
const VIEWS = ["exactly", "at least", "at most", "summary"];

function encoded(text: string): string {
  // Half of a surrogate pair cannot be encoded, so it is replaced. The signs !'()* are escaped too,
  // because chat programs would end the link at them.
  return encodeURIComponent(text.replace(/\p{Surrogate}/gu, "\ufffd")).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function toHash(program: Program): string {
  const { text, data, dialect, view, exact, trials, seed, exactRows } = program;
  const choices = [
    dialect !== PLAIN.dialect && `from=${dialect}`,
    view && `view=${view.replace(" ", "-")}`,
    exact && "exact=1",
    trials && (trials === USUAL_TRIALS && seed === null ? "simulate=1" : `trials=${trials}`),
    trials && seed !== null && `seed=${seed}`,
    trials && exactRows && `exact-rows=${exactRows}`,
    ...data.map((file) => `file=${encoded(file.name)}&cells=${encoded(file.text)}`),
  ];
  return [`#dice=${encoded(text)}`, ...choices.filter(Boolean)].join("&");
}

/** Returns the program in a hash, or null if it has none. A bad setting gets its default. */
export function fromHash(hash: string): Program | null {
  // URLSearchParams would read the plus in a hand-written `d6+1` as a space.
  const parts = new URLSearchParams(hash.slice(1).replaceAll("+", "%2B"));
  const text = parts.get("dice");
  if (text === null) return null;
  const whole = (key: string) =>
    /^\d{1,15}$/.test(parts.get(key) ?? "") ? Number(parts.get(key)) : null;
  const trials = whole("trials") || (parts.get("simulate") === "1" ? USUAL_TRIALS : 0);
  const cells = parts.getAll("cells");
  return {
    text,
    data: parts.getAll("file").map((name, index) => ({ name, text: cells[index] ?? "" })),
    dialect: Object.keys(NOTATIONS).find((name) => name === parts.get("from")) ?? PLAIN.dialect,
    view: VIEWS.find((name) => name === parts.get("view")?.replace("-", " ")) ?? "",
    exact: parts.get("exact") === "1",
    trials,
    seed: trials ? whole("seed") : null,
    exactRows: (trials && whole("exact-rows")) || 0,
  };
}
