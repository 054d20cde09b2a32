// Saves the programs that the visitor has typed, as drafts in localStorage.
// Each is stored as its date, its hash (see address.ts) and an optional name, separated by spaces.
import { PLAIN, fromHash, toHash } from "./address.ts";
import type { Program } from "./protocol.ts";

const PREFIX = "oddsmith draft ";

export interface Draft {
  key: string;
  program: Program;
  saved: number;
  /** Empty until the draft is given a name. */
  name: string;
}

export function read(key: string): Draft | undefined {
  try {
    const [saved, hash = "", name = ""] = (localStorage.getItem(key) ?? "").split(" ");
    const program = fromHash(hash);
    return program
      ? { key, program, saved: Number(saved), name: decodeURIComponent(name) }
      : undefined;
  } catch {
    return undefined;
  }
}

/** Stores the draft and returns it. Returns undefined if storage is full or not allowed. */
export function write(draft: Draft): Draft | undefined {
  try {
    const name = encodeURIComponent(draft.name.replace(/\p{Surrogate}/gu, "\ufffd"));
    localStorage.setItem(draft.key, `${draft.saved} ${toHash(draft.program)} ${name}`.trim());
    return draft;
  } catch {
    return undefined;
  }
}

/** Returns all the drafts, the newest first. */
export function drafts(): Draft[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.flatMap((key) => read(key) ?? []).sort((a, b) => b.saved - a.saved);
  } catch {
    return [];
  }
}

/** Whether two programs have the same work in them. Their views may differ. */
export function haveTheSameText(a: Program, b: Program): boolean {
  const withoutSettings = ({ text, data, dialect }: Program) =>
    toHash({ ...PLAIN, text, data, dialect });
  return withoutSettings(a) === withoutSettings(b);
}

/**
 * Saves the program over `lastSeen`, which is the draft as this tab last saw it. If there is none,
 * or if another tab has changed it since, a new draft is started. Returns the draft that was saved.
 */
export function keep(
  program: Program,
  lastSeen: Draft | undefined,
  name: string,
): Draft | undefined {
  const stored = lastSeen && read(lastSeen.key);
  const isOurs = stored && lastSeen && haveTheSameText(stored.program, lastSeen.program);
  const own = stored ? stored.name && `${stored.name} (copy)` : (lastSeen?.name ?? name);
  const draft = isOurs ? stored : { key: PREFIX + Math.random(), name: own };
  return write({ ...draft, program, saved: Date.now() });
}

export function rename(key: string, name: string): void {
  const draft = read(key);
  if (draft) write({ ...draft, name });
}

export function remove(key: string): void {
  localStorage.removeItem(key);
}

/** Returns the first line that has a word or a number in it, without the sign of a comment. */
export function firstLineOf({ text }: Program): string {
  const line = text.split("\n").find((own) => /[\p{L}\d]/u.test(own)) ?? text;
  return line.replace(/^[\s#\\]+/, "").trim().slice(0, 40);
}

export function nameOf(draft: Draft): string {
  return draft.name || firstLineOf(draft.program);
}
