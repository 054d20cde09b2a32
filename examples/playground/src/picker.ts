// The dialog in which the visitor searches and opens examples, and manages drafts.
import { byId, make } from "./dom.ts";
import { type Draft, drafts, lastLineOf, nameOf, remove, rename } from "./drafts.ts";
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
    this.search.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.dialog.querySelector<HTMLElement>(".item")?.click();
    };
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
    const examples = (inCookbook: boolean) =>
      EXAMPLES.filter(
        ({ path, title, about }) =>
          path.startsWith("cookbook/") === inCookbook && fits(`${title} ${about} ${path}`),
      ).map((one) =>
        make(
          "li",
          {},
          this.item(one.title, one.about, () => this.listener.openExample(one)),
        ),
      );
    const groups = {
      "Your drafts": own.map((draft) => this.draft(draft)),
      Games: examples(false),
      Cookbook: examples(true),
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

  /** Returns a draft's row, with buttons to rename and delete it. Deleting takes two clicks. */
  private draft(draft: Draft): HTMLElement {
    const date = new Date(draft.saved).toLocaleString(undefined, {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const about = draft.name ? `${date} · ${lastLineOf(draft.program)}` : date;
    const changed = () => {
      this.listener.draftsChanged();
      this.list();
      this.search.focus();
    };
    const renamer = make("button", { ariaLabel: `Rename ${nameOf(draft)}` }, "Rename");
    const remover = make("button", { ariaLabel: `Delete ${nameOf(draft)}` }, "Delete");
    const row = make(
      "li",
      {},
      this.item(nameOf(draft), about, () => this.listener.openDraft(draft)),
      renamer,
      remover,
    );
    renamer.onclick = () => {
      const input = make("input", { value: nameOf(draft), ariaLabel: "Name", maxLength: 100 });
      const form = make("form", {}, input, make("button", {}, "Keep name"));
      form.onsubmit = (event) => {
        event.preventDefault();
        rename(draft.key, input.value.trim());
        changed();
      };
      row.replaceChildren(form);
      input.focus();
      input.select();
    };
    remover.onclick = () => {
      Object.assign(remover, {
        textContent: "Delete for good",
        ariaLabel: null,
        className: "danger",
      });
      remover.onclick = () => {
        remove(draft.key);
        changed();
      };
    };
    return row;
  }
}
