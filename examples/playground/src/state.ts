// The state, which holds all that the page shows.
//
// Answers arrive late, when the text may have changed. So each is held with the program that it is
// for, and `current` and `aboutTheText` say whether it still applies.
import { PLAIN, toHash } from "./address.ts";
import type { Draft } from "./drafts.ts";
import type {
  Control,
  Grouping,
  Kind,
  Problem,
  Program,
  Progress,
  Results,
  Rolls,
  Word,
} from "./protocol.ts";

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
  /** True until the first edit after the draft was opened. */
  isUntouched?: boolean;
  /** True if storage has no draft with the program, because it was deleted or could not be saved. */
  isUnsaved?: boolean;
  /** True if the last attempt to save the draft failed. */
  hasFailedToSave?: boolean;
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
  /** The last report of the work that is running, or that was stopped. */
  progress?: Progress;
  /** The kind of request that this work is for. */
  asked?: Kind;
  grouping: Grouping;
  /** A message about a file that could not be opened. The next change clears it. */
  mishap: string;
}

export const USUAL_GROUPING: Grouping = { show: [], allRows: false };
export const NOTHING_ANSWERED = { results: undefined, problem: undefined, rolls: undefined };

/** Holds the state, and redraws the page after each update. */
export class Store {
  state: State = {
    program: PLAIN,
    origin: { kind: "new", name: "" },
    controls: [],
    vocabulary: [],
    work: "none",
    grouping: USUAL_GROUPING,
    mishap: "",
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

/** Whether two programs have the same odds, because they differ at most in how those are shown. */
export function askTheSame(a: Program, b: Program): boolean {
  return a === b || areAlike(a, { ...b, view: a.view, exact: a.exact });
}

/** Returns the current problem. A change of view does not make a problem go away. */
export function problemOf({ program, problem }: State): Problem | undefined {
  return problem && askTheSame(problem.of, program) ? problem.value : undefined;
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
