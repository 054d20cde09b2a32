// The types of the messages between the page and a worker. bridge.py is the other end.

/** A spreadsheet that a program can `use`, as the text of a CSV or TSV file. */
export interface DataFile {
  name: string;
  text: string;
}

/** A program's text with its data and its settings. This is everything that the URL holds. */
export interface Program {
  text: string;
  data: DataFile[];
  dialect: string;
  view: string;
  exact: boolean;
  /** The number of trials to simulate, or 0 for exact odds. */
  trials: number;
  seed: number | null;
  /** How many of an estimate's first rows are exact all the same. */
  exactRows: number;
}

/** How to show the tables of best play. */
export interface Grouping {
  /** The names by which to group the positions. If there are none, the library picks them. */
  show: string[];
  allRows: boolean;
}

/** What a slow job is doing, and how many rows it has finished. */
export interface Progress {
  text: string;
  rows: number;
}

/** A range of the text, in UTF-16 code units. */
export interface Place {
  from: number;
  to: number;
}

/** A `let` that gets an input. The range is that of its value. */
export interface Control extends Place {
  name: string;
  kind: "number" | "truth";
}

/** An edit that replaces the range with `insert`. Its button shows the corrected `reading`. */
export interface Fix extends Place {
  insert: string;
  title: string;
  reading: string;
}

/** An error or a notice. */
export interface Remark {
  message: string;
  place: Place | null;
  advice: string[];
  fixes: Fix[];
  /** The dialects in which the text could be read instead. */
  notations: string[];
}

export interface Problem extends Remark {
  canEstimate: boolean;
  /** How many rows had been finished. */
  rows: number;
  /** Whether the text is really in another notation, so that earlier results would mislead. */
  isMisread: boolean;
}

export interface Results {
  html: string;
  strategy: string;
  /** The names that the strategy's positions have. */
  names: string[];
  notices: Remark[];
  trials: number;
}

export interface Die {
  sides: number | null;
  face: string;
  kept: boolean;
  rerolled: boolean;
  exploded: boolean;
}

export interface Rolls {
  rolls: { label: string; value: string; story: string; dice: Die[]; moreDice: number }[];
  more: number;
}

/** A keyword or a name that the editor can complete. */
export interface Word {
  text: string;
  kind: "keyword" | "function" | "value";
  signature: string;
  help: string;
}

/** For each kind of request: what it needs besides the program, and what it returns. */
export interface Exchanges {
  run: [{ width: number } & Grouping, Results];
  estimate: [{ width: number; seconds: number } & Grouping, Results];
  roll: [object, Rolls];
  export: [{ format: string }, { text: string }];
  controls: [object, { controls: Control[] }];
  names: [{ offset: number }, { names: Word[] }];
}

export type Kind = keyof Exchanges;
export type Request<K extends Kind = Kind> = Program & { do: K } & Exchanges[K][0];
export type Answer<K extends Kind> = Exchanges[K][1] | { problem: Problem };

/** The first message gives `home`, the URL of the folder with Pyodide and the wheels. */
export type ToWorker = { home: string } | Request;
export type FromWorker =
  | { loading: true }
  | { ready: Word[] }
  | { progress: Progress }
  | { answer: string }
  | { failure: string };
