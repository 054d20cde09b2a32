// Draws an error or a notice, with buttons for what can be done about it.
import { NOTATIONS } from "./address.ts";
import { make } from "./dom.ts";
import type { Fix, Place, Remark } from "./protocol.ts";

export interface Remedies {
  goTo(place: Place): void;
  apply(fix: Fix): void;
  readAs(dialect: string): void;
}

/** Returns the text as nodes, with the parts between backticks set as code. */
function prose(text: string): (Node | string)[] {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? make("code", {}, part) : part));
}

/**
 * Returns the element for a remark. Leave out `remedies` if the program has changed since the
 * remark was made, and it gets no buttons.
 */
export function remarkOf(remark: Remark, text: string, remedies?: Remedies): HTMLElement {
  const { place, message } = remark;
  const heading = make(
    "p",
    { className: "message" },
    ...prose(message[0].toUpperCase() + message.slice(1)),
  );
  const parts = [heading, ...remark.advice.map((line) => make("p", {}, ...prose(line)))];
  if (!remedies) return make("div", { className: "remark" }, ...parts);
  if (place) {
    const line = `Line ${text.slice(0, place.from).split("\n").length}`;
    heading.prepend(
      make("button", { className: "jump", onclick: () => remedies.goTo(place) }, line),
    );
  }
  for (const dialect of remark.notations) {
    const button = make(
      "button",
      { onclick: () => remedies.readAs(dialect), className: dialect === "oddsmith" ? "main" : "" },
      `Read it as ${NOTATIONS[dialect]}`,
    );
    parts.push(make("p", { className: "notation" }, button));
  }
  for (const fix of remark.fixes) {
    const button = make(
      "button",
      { onclick: () => remedies.apply(fix) },
      make("code", {}, fix.reading),
    );
    parts.push(make("p", { className: "fix" }, make("span", {}, ...prose(fix.title)), button));
  }
  return make("div", { className: "remark" }, ...parts);
}
