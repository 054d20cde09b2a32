// Decides which draft a program belongs to, so that no edit can overwrite other work.
//
// An example, a link or a file is never changed: its first edit starts a new draft. A draft is
// continued only by the tab that opened it, and only while storage still has what that tab last saw.
import { type Draft, haveTheSameText, keep, read } from "./drafts.ts";
import { EXAMPLES, type Example } from "./examples.ts";
import type { Program } from "./protocol.ts";
import type { Origin } from "./state.ts";

/** What an entry of the browser's history remembers, besides the program in its address. */
export interface Noted {
  key?: string;
  origin?: Origin;
}

export function noteOf(origin: Origin): Noted {
  return { key: origin.draft?.key, origin: { ...origin, draft: undefined } };
}

export function originOfExample({ title, path }: Example): Origin {
  return { kind: "example", name: title, file: path.replace(/.*\//, "") };
}

export function originOfDraft(draft: Draft): Origin {
  return { kind: "draft", name: "", draft, isUntouched: true };
}

/** Returns where a program in the address came from. Without a note, the address is a link. */
export function originOf(program: Program, noted?: Noted): Origin {
  const draft = noted?.key ? read(noted.key) : undefined;
  if (draft && haveTheSameText(draft.program, program))
    return { ...originOfDraft(draft), file: noted?.origin?.file };
  if (noted?.origin?.kind === "draft") return { ...noted.origin, name: "Draft", isUnsaved: true };
  const example = EXAMPLES.find((own) => haveTheSameText({ ...program, ...own }, program));
  const link: Origin = { kind: "link", name: "From a link" };
  return noted?.origin ?? (example ? originOfExample(example) : link);
}

/** Returns the origin of the new draft that an edit starts, or undefined if it continues one. */
export function newDraftFor(origin: Origin, replacesAll: boolean): Origin | undefined {
  // Typing over all of a draft that has just been opened means starting something else.
  if (origin.kind === "draft")
    return origin.isUntouched && replacesAll ? { kind: "draft", name: "New draft" } : undefined;
  const names = { example: `${origin.name} (edited)`, file: origin.name, link: "", new: "" };
  const name = names[origin.kind];
  return { kind: "draft", name: name || "New draft", file: origin.file, nameToKeep: name };
}

/** Saves the program in its draft, and returns the origin that says how that went. */
export function saved(origin: Origin, program: Program): Origin {
  const draft = keep(program, origin.draft, origin.nameToKeep ?? "");
  return { ...origin, draft: draft ?? origin.draft, isUnsaved: !draft, hasFailedToSave: !draft };
}

/**
 * Returns the origin after the stored drafts have changed, in this tab or another. If another tab
 * has replaced the draft's text, this tab's text is saved at once as a draft of its own.
 */
export function afterStorageChanged(origin: Origin, program: Program): Origin {
  if (!origin.draft) return origin;
  const stored = read(origin.draft.key);
  if (!stored) return { ...origin, isUnsaved: true };
  if (!haveTheSameText(stored.program, origin.draft.program))
    return saved(origin, program.text.trim() ? program : origin.draft.program);
  return { ...origin, draft: stored, isUnsaved: origin.hasFailedToSave };
}
