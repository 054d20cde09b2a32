// The dialog in which the visitor searches and opens examples, and manages drafts.
import { NOTATIONS, PLAIN } from "./address.ts";
import { byId, make } from "./dom.ts";
import { type Draft, drafts, firstLineOf, nameOf, read, remove, rename, write } from "./drafts.ts";
import { EXAMPLES, type Example } from "./examples.ts";

export interface Listener {
  openExample(example: Example): void;
  openDraft(draft: Draft): void;
  draftsChanged(): void;
}

export class Picker {
  private dialog = byId<HTMLDialogElement>("picker");
  private search = byId<HTMLInputElement>("search");

  constructor(private listener: Listener) {
    this.search.oninput = () => this.list();
    this.dialog.onkeydown = (event) => this.pressed(event);
  }

  private pressed(event: KeyboardEvent): void {
    const items = [this.search, ...this.dialog.querySelectorAll<HTMLElement>(".item")];
    const at = items.indexOf(event.target as HTMLElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && at >= 0) items[at + step]?.focus();
    else if (event.key === "Enter" && at === 0 && !event.repeat) items[1]?.click();
    // A held Enter would go on to press whichever button gets the focus next.
    else if (event.key !== "Enter" || !event.repeat) return;
    event.preventDefault();
  }

  show(): void {
    this.search.value = "";
    this.list();
    this.dialog.showModal();
    byId("items").scrollTo(0, 0);
  }

  /** Lists the drafts and examples that contain every word in the search box. */
  private list(): void {
    const words = this.search.value.toLowerCase().split(" ");
    const fits = (text: string) => words.every((word) => text.toLowerCase().includes(word));
    const own = drafts().filter((draft) => fits(`${nameOf(draft)} ${draft.program.text}`));
    const named = EXAMPLES.filter(({ path, title, about }) => fits(`${title} ${about} ${path}`));
    const others = EXAMPLES.filter((one) => !named.includes(one) && fits(one.text));
    const isARecipe = ({ path }: Example) => path.startsWith("cookbook/");
    const rowOf = (one: Example) =>
      make("li", {}, this.item(one.title, one.about, () => this.listener.openExample(one)));
    const groups = {
      "Your drafts": own.map((draft) => this.draft(draft)),
      Games: named.filter((one) => !isARecipe(one)).map(rowOf),
      Cookbook: named.filter(isARecipe).map(rowOf),
      "Examples that have those words in their text": others.map(rowOf),
    };
    const parts = Object.entries(groups).flatMap(([title, items]) =>
      items.length ? [make("h3", {}, title), make("ul", {}, ...items)] : [],
    );
    byId("items").replaceChildren(
      ...(parts.length ? parts : [make("p", {}, "Nothing has those words.")]),
    );
  }

  private item(title: string, about: string, open: () => void): HTMLElement {
    const onclick = () => {
      this.dialog.close();
      open();
    };
    return make(
      "button",
      { className: "item", onclick },
      make("strong", {}, title),
      make("span", {}, about),
    );
  }

  /** Returns a draft's row, with buttons to rename and delete it. */
  private draft(draft: Draft): HTMLElement {
    const { program, name, saved } = draft;
    const about = [
      new Date(saved).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
      program.dialect !== PLAIN.dialect && NOTATIONS[program.dialect],
      name && firstLineOf(program),
    ];
    const action = (label: string, onclick: () => void) =>
      make("button", { ariaLabel: `${label} ${nameOf(draft)}`, onclick }, label);
    const open = () => this.listener.openDraft(draft);
    const row: HTMLElement = make(
      "li",
      {},
      this.item(nameOf(draft), about.filter(Boolean).join(" · "), open),
      action("Rename", () => this.renaming(row, draft)),
      action("Delete", () => this.delete(row, draft)),
    );
    return row;
  }

  /** Draws the row again from storage, and gives it the focus. */
  private refresh(row: HTMLElement, draft: Draft): void {
    const fresh = this.draft(read(draft.key) ?? draft);
    row.replaceWith(fresh);
    fresh.querySelector("button")?.focus();
    this.listener.draftsChanged();
  }

  private renaming(row: HTMLElement, draft: Draft): void {
    const input = make("input", { value: nameOf(draft), ariaLabel: "Name", maxLength: 100 });
    const form = make("form", {}, input, make("button", {}, "Keep name"));
    form.onsubmit = (event) => {
      event.preventDefault();
      rename(draft.key, input.value.trim());
      this.refresh(row, draft);
    };
    form.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      event.preventDefault(); // which would close the whole dialog
      this.refresh(row, draft);
    };
    row.replaceChildren(form);
    input.focus();
    input.select();
  }

  /**
   * Deletes the draft, and offers to undo that. The row keeps its height, and Undo is at its other
   * end, so that the second half of a double click lands on nothing.
   */
  private delete(row: HTMLElement, listed: Draft): void {
    const draft = read(listed.key) ?? listed;
    const undo = make("button", {}, "Undo");
    undo.onclick = () => write(draft) && this.refresh(row, draft);
    remove(draft.key);
    row.style.height = `${row.offsetHeight}px`;
    row.className = "deleted";
    row.replaceChildren(undo, make("span", { role: "status" }, `Deleted ${nameOf(draft)}`));
    undo.focus();
    this.listener.draftsChanged();
  }
}
