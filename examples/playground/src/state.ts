// The state, which holds all that the page shows.
//
// Answers arrive late, when the text may have changed. So each is held with the program that it is
// for, and `current` and `aboutTheText` say whether it still applies.
import { PLAIN, toHash } from "./address.ts";
import type { Draft } from "./drafts.ts";
import type { Control, Problem, Program, Results, Rolls, Word } from "./protocol.ts";

export interface Answered<Value> {
  of: Program;
  value: Value;
}

/** Where the program came from. */
export interface Origin {
  kind: "example" | "link" | "file" | "new" | "draft";
  name: string;
  /** The name of the file that the program was opened from. */
  file?: string;
  /** The program's draft, as this tab last saw it. */
  draft?: Draft;
  /** The name to give the program's draft when that is first saved. */
  nameToKeep?: string;
}

export interface State {
  program: Program;
  origin: Origin;
  results?: Answered<Results>;
  problem?: Answered<Problem>;
  rolls?: Answered<Rolls>;
  controls: Control[];
  vocabulary: Word[];
  work: "none" | "loading" | "working" | "stopped" | "not loaded" | "broken";
  progress: string;
  /** A message about a file that could not be opened. The next change clears it. */
  mishap: string;
  /** False if the last attempt to save a draft failed. */
  keepsDrafts: boolean;
}

export const NOTHING_ANSWERED = { results: undefined, problem: undefined, rolls: undefined };

/** Holds the state, and redraws the page after each update. */
export class Store {
  state: State = {
    program: PLAIN,
    origin: { kind: "new", name: "" },
    controls: [],
    vocabulary: [],
    work: "none",
    progress: "",
    mishap: "",
    keepsDrafts: true,
  };

  constructor(private draw: (state: State) => void) {}

  update(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    this.draw(this.state);
  }
}

export function areAlike(a: Program, b: Program): boolean {
  return a === b || toHash(a) === toHash(b);
}

/** Returns the answer's value if the text, data and dialect are still the ones that it is for. */
export function aboutTheText<Value>(
  { program }: State,
  answer?: Answered<Value>,
): Value | undefined {
  const parts = ["text", "data", "dialect"] as const;
  return parts.every((part) => answer?.of[part] === program[part]) ? answer?.value : undefined;
}

/**
 * Returns the answer's value if the text and all the settings are still the ones that it is for.
 */
export function current<Value>({ program }: State, answer?: Answered<Value>): Value | undefined {
  return answer && areAlike(answer.of, program) ? answer.value : undefined;
}
