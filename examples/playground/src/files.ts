// Opens programs from files, and picks the names to save under. The extension tells the dialect.
import { NOTATIONS, PLAIN } from "./address.ts";
import type { Program } from "./protocol.ts";
import type { Origin } from "./state.ts";

export function notationOf(name: string): string {
  const lower = name.toLowerCase();
  return Object.keys(NOTATIONS).find((dialect) => lower.endsWith(`.${dialect}`)) ?? PLAIN.dialect;
}

/** Returns the text of a file, or undefined if the file is not UTF-8. */
export async function textOf(file: File): Promise<string | undefined> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return undefined;
  }
}

export function fileOf({ file, draft }: Origin): string {
  return file ?? (draft && /\.\w+$/.test(draft.name) ? draft.name : "odds.dice");
}

export function stemOf(origin: Origin): string {
  return fileOf(origin).replace(/\.\w+$/, "");
}

/** Returns the program's file name, with the extension changed if its dialect has changed. */
export function nameToSave(origin: Origin, { dialect }: Program): string {
  if (notationOf(fileOf(origin)) === dialect) return fileOf(origin);
  return `${stemOf(origin)}.${dialect === PLAIN.dialect ? "dice" : dialect}`;
}
