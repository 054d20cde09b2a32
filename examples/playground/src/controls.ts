// Shows an input for each `let` of a plain number, and a switch for each `let` of true or false.
// Changing one edits the program's text, so the text stays the only source of truth.
import { make } from "./dom.ts";
import type { Control, Place } from "./protocol.ts";

const VALUES = { number: /^-?\d{1,15}(\.\d+)?%?$/, truth: /^(true|false)$/i };

export class Controls {
  private controls: Control[] = [];
  private text = "";

  constructor(
    private parent: HTMLElement,
    private replace: (place: Place, text: string) => void,
  ) {}

  show(controls: Control[], text: string): void {
    const names = (list: Control[]) => list.map(({ name, kind }) => name + kind).join();
    // The inputs are rebuilt only if the list has changed, so that they keep the focus.
    if (names(controls) !== names(this.controls)) {
      this.parent.replaceChildren(...controls.map((control, index) => this.field(control, index)));
    }
    [this.controls, this.text] = [controls, text];
    this.parent.querySelectorAll("input").forEach((input, index) => this.fill(input, index));
  }

  /** Copies a control's value from the text into its input, unless the visitor is typing there. */
  private fill(input: HTMLInputElement, index: number): void {
    const { from, to, kind } = this.controls[index];
    const value = this.text.slice(from, to);
    // The text may have been edited here since its controls were found.
    input.disabled = !VALUES[kind].test(value);
    input.parentElement?.classList.toggle("percentage", value.endsWith("%"));
    if (kind === "truth") input.checked = value.toLowerCase() === "true";
    else if (input !== document.activeElement && input.ariaInvalid !== "true")
      input.value = value.replace("%", "");
  }

  /** Returns the labelled input for one control. */
  private field({ name, kind }: Control, index: number): HTMLElement {
    if (kind === "truth") {
      const input = make("input", { type: "checkbox", role: "switch" });
      input.onchange = () => this.replace(this.controls[index], String(input.checked));
      return make("label", {}, name, input);
    }
    const input = make("input", { type: "number", step: "any" });
    const complaint = make("small", { role: "status" });
    input.oninput = () => {
      const { from, to } = this.controls[index];
      const typed = input.value.replace(/(?<!\d)\./, "0."); // the language has no `.25`
      const isGood = VALUES.number.test(typed);
      input.ariaInvalid = String(!isGood);
      complaint.textContent = isGood
        ? ""
        : `Needs a plain number; it is still ${this.text.slice(from, to)}.`;
      const sign = this.text.slice(from, to).endsWith("%") ? "%" : "";
      if (isGood) this.replace({ from, to }, typed + sign);
    };
    input.onblur = () => {
      input.ariaInvalid = "false";
      complaint.textContent = "";
      if (index < this.controls.length) this.fill(input, index);
    };
    return make("span", {}, make("label", {}, name, input), complaint);
  }
}
