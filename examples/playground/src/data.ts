// The dialog in which the visitor adds, edits and removes the spreadsheets of a program.
import { byId, download } from "./dom.ts";
import { textOf } from "./files.ts";
import type { DataFile, Program } from "./protocol.ts";

/** The most characters of data in one program. It must all fit in an address and in a draft. */
const MOST_CHARACTERS = 200_000;

export function isASpreadsheet(name: string): boolean {
  return /\.[ct]sv$/i.test(name);
}

/** Returns a line that gives a name to the file's rows, or "" if the program has one. */
export function lineToUse({ text }: Program, file: string, isTaken: (name: string) => boolean) {
  if (text.includes(`"${file}"`) || text.includes(`'${file}'`)) return "";
  const stem = file.slice(0, -4).toLowerCase().replace(/[^\p{L}\d]+/gu, "_");
  const isUsable = /^(?!d(\d|f?$))\p{L}/u.test(stem) && !isTaken(stem);
  return `let ${isUsable ? stem : `rows_${stem}`} = use "${file}"\n`;
}

export class DataDialog {
  private dialog = byId<HTMLDialogElement>("data-dialog");
  private name = byId<HTMLInputElement>("data-name");
  private cells = byId<HTMLTextAreaElement>("data-cells");
  /** The program's files, without the one that is being edited. */
  private others: DataFile[] = [];

  /** `changed` is given all the program's files, and the one that was added or edited, if any. */
  constructor(changed: (data: DataFile[], kept?: DataFile) => void) {
    const chooser = byId<HTMLInputElement>("data-file");
    byId("data-choose").onclick = () => chooser.click();
    chooser.onchange = async () => {
      if (chooser.files?.[0]) await this.read(chooser.files[0]);
      chooser.value = "";
    };
    byId("data-download").onclick = () => download(this.name.value, this.cells.value);
    byId("data-remove").onclick = () => {
      this.dialog.close();
      changed(this.others);
    };
    byId("data-keep").onclick = () => {
      const file = { name: this.name.value.trim().normalize(), text: this.cells.value };
      if (this.complain(this.faultOf(file))) return;
      this.dialog.close();
      changed([...this.others, file], file);
    };
  }

  /** Opens the dialog for one of the program's files, or else for a new one. */
  show(data: DataFile[], edited?: DataFile): void {
    this.others = data.filter((file) => file !== edited);
    this.name.value = edited?.name ?? `data${data.length ? data.length + 1 : ""}.csv`;
    this.cells.value = edited?.text ?? "";
    byId("data-remove").hidden = byId("data-download").hidden = !edited;
    this.complain("");
    this.dialog.showModal();
  }

  /** Fills the dialog from a file. A file that is being edited keeps its name. */
  async read(file: File): Promise<void> {
    const text = await textOf(file);
    const how = 'In Excel, save it with the file type "CSV UTF-8". Or copy its cells and paste them.';
    if (this.complain(text === undefined ? `${file.name} is not UTF-8 text. ${how}` : "")) return;
    this.cells.value = text ?? "";
    if (byId("data-remove").hidden) this.name.value = file.name;
  }

  private faultOf({ name, text }: DataFile): string {
    const size = this.others.reduce((sum, file) => sum + file.text.length, text.length);
    const most = MOST_CHARACTERS.toLocaleString("en");
    if (!text.trim()) return "Paste some cells, with their headings, or choose a file.";
    if (!isASpreadsheet(name) || /["/\\]/.test(name))
      return "The name must end in .csv or .tsv, and have no slash or double quote.";
    if (this.others.some((file) => file.name === name)) return `There is already a ${name}.`;
    return size > MOST_CHARACTERS ? `A link can hold only ${most} characters of data.` : "";
  }

  /** Shows a complaint, or clears the last one. Returns whether there is one. */
  private complain(text: string): boolean {
    byId("data-fault").textContent = text;
    return Boolean(text);
  }
}
