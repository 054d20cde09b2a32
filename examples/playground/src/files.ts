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

/** Matches the ending of a program's file. In "Fireball v1.2", the ".2" is part of the name. */
const ENDING = new RegExp(`\\.(dice|txt|${Object.keys(NOTATIONS).join("|")})$`, "i");

/** Returns the draft's name or else the file's, without the signs that file systems refuse. */
function fileOf({ file, draft }: Origin): string {
  return (draft?.name || file || "odds").replace(/[\\/:*?"<>|]/g, "-");
}

export function stemOf(origin: Origin): string {
  return fileOf(origin).replace(ENDING, "");
}

/** Returns the name to save the program under, with an ending that tells its dialect. */
export function nameToSave(origin: Origin, { dialect }: Program): string {
  const name = fileOf(origin);
  if (ENDING.test(name) && notationOf(name) === dialect) return name;
  return `${stemOf(origin)}.${dialect === PLAIN.dialect ? "dice" : dialect}`;
}
