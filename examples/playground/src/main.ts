// The playground's entry point, which turns each action of the visitor into a change of state.
//
// Read state.ts first: it defines all that the page shows, and page.ts draws that. Programs are run
// by the Python library, in web workers. A request goes through engine.ts and worker.ts to
// bridge.py, in the form that protocol.ts defines. Each other file is one part of the page.
import type { ChangeSet } from "@codemirror/state";
import { EXACTLY, NOTATIONS, PLAIN, fromHash, toHash } from "./address.ts";
import { Controls } from "./controls.ts";
import { DataDialog, isASpreadsheet, lineToUse } from "./data.ts";
import { byId, confirmOn, copy, download } from "./dom.ts";
import { type Draft, drafts, keep } from "./drafts.ts";
import { Editor } from "./editor.ts";
import { Engine } from "./engine.ts";
import { EXAMPLES, type Example, FIRST } from "./examples.ts";
import { nameToSave, notationOf, stemOf, textOf } from "./files.ts";
import { ESTIMATE_SECONDS, drawing } from "./page.ts";
import { Picker } from "./picker.ts";
import type { DataFile, Exchanges, Kind, Program, Request } from "./protocol.ts";
import { showTips, tablesIn } from "./results.ts";
import { NOTHING_ANSWERED, type Origin, Store, aboutTheText, areAlike, current } from "./state.ts";

/** The program runs after this pause in typing. A shorter one answers sooner, but wastes work. */
const PAUSE_MS = 300;
const PAGE_KEY = "oddsmith page";
let pause: number | undefined;
let chartWidth = 0;
let pending = 0;

const editor = new Editor(byId("editor"), {
  changed: typed,
  async namesAt(offset) {
    const answer = await engine.ask({ ...store.state.program, do: "names", offset });
    return answer && "names" in answer ? answer.names : [];
  },
});
const controls = new Controls(byId("controls"), (place, text) => editor.replace(place, text));
const store: Store = new Store(
  drawing(editor, controls, {
    goTo: (place) => editor.goTo(place),
    apply(fix) {
      editor.replace(fix, fix.insert);
      editor.goTo({ from: fix.from + fix.insert.length, to: fix.from + fix.insert.length });
    },
    readAs: (dialect) => choose({ dialect, ...EXACTLY }),
    estimate,
    editData: (file) => dataDialog.show(store.state.program.data, file),
  }),
);
const engine: Engine = new Engine({
  ready(words) {
    const { vocabulary, work } = store.state;
    store.update({
      vocabulary: vocabulary.length ? vocabulary : words,
      work: work === "loading" ? "working" : work,
    });
  },
  progress: (progress) => store.update({ progress }),
  failed: (how) => store.update({ work: how === "loading" ? "not loaded" : "broken" }),
});
const picker = new Picker({
  openExample: (example) => 
    visit({ ...PLAIN, text: example.text, data: example.data }, originOfExample(example)),
  openDraft: (draft) => visit(draft.program, originOfDraft(draft)),
  draftsChanged,
});

const dataDialog = new DataDialog(dataChanged);

// Asking the engine

/**
 * Sends a request to the engine, and shows any error. Resolves to the answer, or to undefined if
 * the request failed or was stopped, or if the program has changed meanwhile.
 */
async function ask<K extends Kind>(request: Request<K>, asked = store.state.program) {
  store.update({ work: engine.isReady ? "working" : "loading", progress: "" });
  pending++;
  const answer = await engine.ask(request);
  pending--;
  if (!answer || !areAlike(asked, store.state.program)) return undefined;
  if (!pending) store.update({ work: "none" });
  if (!("problem" in answer)) return answer as Exchanges[K][1];
  store.update({ problem: { of: asked, value: answer.problem } });
  return undefined;
}

function widthForCharts(): number {
  return (chartWidth = byId("results").clientWidth);
}

/** Runs the current program, and shows its results. */
async function run(): Promise<void> {
  clearTimeout(pause);
  pause = undefined;
  writeAddress();
  const { program } = store.state;
  if (!program.text.trim()) {
    engine.overtake();
    engine.startWorker();
    return store.update({ ...NOTHING_ANSWERED, work: "none" });
  }
  void findControls();
  const value = await ask({ ...program, do: "run", width: widthForCharts() });
  if (value) store.update({ results: { of: program, value }, problem: undefined });
}

/**
 * Simulates the program for a fixed time. The seed and the number of trials go into the URL, so
 * that a link gives the same estimate.
 */
async function estimate(): Promise<void> {
  const seed = Math.floor(Math.random() * 1e9);
  store.update({ problem: undefined });
  const request = {
    ...store.state.program,
    seed,
    width: widthForCharts(),
    seconds: ESTIMATE_SECONDS,
  };
  const value = await ask({ ...request, do: "estimate" });
  if (!value) return;
  change({ seed, trials: value.trials }, false);
  store.update({ results: { of: store.state.program, value } });
  writeAddress();
}

async function findControls(): Promise<void> {
  const { program } = store.state;
  const answer = await engine.ask({ ...program, do: "controls" });
  const found =
    answer && "controls" in answer && aboutTheText(store.state, { of: program, value: answer });
  if (found) store.update({ controls: found.controls });
}

// Changing the program

/**
 * Changes the program, and saves its draft. The first edit of an example, a link or a file makes it
 * a draft, and leaves the original in the history for the Back button.
 */
function change(changes: Partial<Program>, isAnEdit: boolean): void {
  let { origin, keepsDrafts } = store.state;
  const program = { ...store.state.program, ...changes };
  if (isAnEdit && origin.kind !== "draft") {
    if (origin.kind !== "new") history.pushState(null, "", toHash(program));
    const name =
      origin.kind === "example"
        ? `${origin.name} (edited)`
        : origin.kind === "file"
          ? origin.name
          : "";
    origin = { kind: "draft", name: name || "New draft", file: origin.file, nameToKeep: name };
  }
  if (origin.kind === "draft" && program.text.trim() && (isAnEdit || origin.draft)) {
    const draft = keep(program, origin.draft, origin.nameToKeep ?? "");
    [origin, keepsDrafts] = [{ ...origin, draft: draft ?? origin.draft }, Boolean(draft)];
  }
  store.update({ program, origin, keepsDrafts, mishap: "" });
}

/** Handles an edit: moves the controls along with the text, and schedules a run. */
function typed(changes: ChangeSet): void {
  const moved = store.state.controls.map((control) => ({
    ...control,
    from: changes.mapPos(control.from, -1),
    to: changes.mapPos(control.to, 1),
  }));
  store.state = { ...store.state, controls: editor.text.trim() ? moved : [] };
  change({ text: editor.text, ...EXACTLY }, true);
  clearTimeout(pause);
  pause = window.setTimeout(run, PAUSE_MS);
}

/** Replaces the program's data. A file that was `kept` gets a `use`, unless it has one. */
function dataChanged(data: DataFile[], kept?: DataFile): void {
  change({ data, ...EXACTLY }, true);
  const { program, vocabulary } = store.state;
  const isTaken = (name: string) => vocabulary.some(({ text }) => text === name);
  if (kept) editor.replace({ from: 0, to: 0 }, lineToUse(program, kept.name, isTaken));
  void run();
}

/** Changes some settings, and runs the program at once. */
function choose(choices: Partial<Program>): void {
  change(choices, false);
  void run();
}

// Opening another program

function originOfExample({ title, path }: Example): Origin {
  return { kind: "example", name: title, file: path.replace(/.*\//, "") };
}

function originOfDraft(draft: Draft): Origin {
  return { kind: "draft", name: "Deleted draft", draft };
}

/** Returns where a program in the URL came from. `noted` is the state of its history entry. */
function originOf(program: Program, noted?: { key?: string; origin?: Origin }): Origin {
  const draft = drafts().find(
    ({ key, program: own }) => (noted ? key === noted.key : true) && areAlike(own, program),
  );
  const example = EXAMPLES.find(({ text, data }) =>
    areAlike({ ...program, text, data }, program),
  );
  if (draft) return { ...originOfDraft(draft), file: noted?.origin?.file };
  if (noted?.origin && noted.origin.kind !== "draft") return noted.origin;
  return example ? originOfExample(example) : { kind: "link", name: "From a link" };
}

/** Opens a program's file. A spreadsheet is offered as data for the current program instead. */
async function openFile(chosen: File): Promise<void> {
  const { name } = chosen;
  const { data } = store.state.program;
  if (isASpreadsheet(name)) {
    dataDialog.show(
      data,
      data.find((own) => own.name === name),
    );
    return dataDialog.read(chosen);
  }
  const text = await textOf(chosen);
  if (text === undefined) return store.update({ mishap: `${name} is not UTF-8 text.` });
  visit({ ...PLAIN, text, dialect: notationOf(name) }, { kind: "file", name, file: name });
}

function writeAddress(): void {
  const { program, origin } = store.state;
  history.replaceState(
    { key: origin.draft?.key, origin: { ...origin, draft: undefined } },
    "",
    toHash(program),
  );
}

function open(opened: Program, origin: Origin): void {
  editor.open(opened.text);
  const program = { ...opened, text: editor.text };
  store.update({ program, origin, ...NOTHING_ANSWERED, controls: [], mishap: "" });
  byId("output").scrollTo(0, 0);
  scrollTo(0, 0);
  void run();
}

/** Opens another program, in a new entry of the history. */
function visit(program: Program, origin: Origin): void {
  writeAddress();
  history.pushState(null, "", toHash(program));
  open(program, origin);
}

/**
 * Updates the open draft after the stored drafts have changed. Only a new name is copied. Copying a
 * new text would stop `keep` from noticing that another tab has edited it.
 */
function draftsChanged(): void {
  const { origin } = store.state;
  if (!origin.draft) return;
  const stored = drafts().find(({ key }) => key === origin.draft?.key);
  store.update({ origin: { ...origin, draft: stored && { ...origin.draft, name: stored.name } } });
}

// The buttons

const [dialect, view] = ["dialect", "view"].map(byId<HTMLSelectElement>);
const [exact, file] = ["exact", "file"].map(byId<HTMLInputElement>);
dialect.append(...Object.entries(NOTATIONS).map(([value, name]) => new Option(name, value)));
dialect.onchange = () => choose({ dialect: dialect.value, ...EXACTLY });
view.onchange = () => choose({ view: view.value });
exact.onchange = () => choose({ exact: exact.checked });

byId("menu").onclick = () => picker.show();
byId("new").onclick = () => {
  visit(PLAIN, { kind: "new", name: "New draft" });
  editor.goTo({ from: 0, to: 0 });
};
byId("open").onclick = () => file.click();
file.onchange = async () => {
  const chosen = file.files?.[0];
  if (chosen) await openFile(chosen);
  file.value = "";
};
byId("add-data").onclick = () => dataDialog.show(store.state.program.data);
byId("save").onclick = () => {
  download(nameToSave(store.state.origin, store.state.program), editor.text);
  confirmOn(byId("save"), "Saved");
};
byId("share").onclick = () =>
  copy(new URL(toHash(store.state.program), location.href).href, byId("share"));
byId("copy").onclick = () => copy(tablesIn(byId("results"), byId("strategy")), byId("copy"));
for (const button of document.querySelectorAll<HTMLElement>("[data-format]")) {
  const { format = "" } = button.dataset;
  button.onclick = async () => {
    const exported = await ask({ ...store.state.program, do: "export", format });
    if (!exported) return;
    download(`${stemOf(store.state.origin)}.${format}`, exported.text);
    confirmOn(button, "Saved");
  };
}

byId("again").onclick = run;
byId("exactly").onclick = () => choose(EXACTLY);
byId("stop").onclick = () => {
  clearTimeout(pause);
  engine.stop();
  store.update({ work: "stopped" });
};
byId("roll").onclick = async () => {
  if (pause) void run();
  const { program, work } = store.state;
  const value = await ask({ ...program, do: "roll" });
  if (value) store.update({ rolls: { of: program, value } });
  if (value && work === "stopped" && !pending) store.update({ work });
};

// The browser

showTips();
addEventListener("storage", draftsChanged);
addEventListener("resize", () => {
  const isRedrawn = Math.abs(byId("results").clientWidth - chartWidth) > 20 && !pending;
  if (!isRedrawn || !current(store.state, store.state.results)) return;
  clearTimeout(pause);
  pause = window.setTimeout(run, PAUSE_MS);
});
addEventListener("popstate", () => {
  const program = fromHash(location.hash);
  if (program) open(program, originOf(program, history.state ?? undefined));
});
// The URL is updated only after a pause in typing, so a quick reload would lose the last edits.
addEventListener("pagehide", () => sessionStorage.setItem(PAGE_KEY, toHash(store.state.program)));

function hashAtStart(): string {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  try {
    return (navigation?.type === "reload" && sessionStorage.getItem(PAGE_KEY)) || location.hash;
  } catch {
    return location.hash;
  }
}

const [linked, [newest]] = [fromHash(hashAtStart()), drafts()];
if (linked)
  open(
    linked,
    originOf(linked, toHash(linked) === location.hash ? (history.state ?? undefined) : undefined),
  );
else if (newest) open(newest.program, originOfDraft(newest));
else open({ ...PLAIN, text: FIRST }, { kind: "example", name: "Welcome" });
