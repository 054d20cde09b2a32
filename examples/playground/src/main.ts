// The playground's entry point, which turns each action of the visitor into a change of state.
//
// Read state.ts first: it defines all that the page shows, and page.ts draws that. Programs are run
// by the Python library, in web workers. A request goes from asking.ts through engine.ts and
// worker.ts to bridge.py, in the form that protocol.ts defines. origins.ts decides which draft an
// edit is saved in. Each other file is one part of the page.
import type { ChangeSet } from "@codemirror/state";
import { EXACTLY, NOTATIONS, PLAIN, fromHash, toHash } from "./address.ts";
import { Asker } from "./asking.ts";
import { Controls } from "./controls.ts";
import { DataDialog, isASpreadsheet, lineToUse } from "./data.ts";
import { byId, confirmOn, copy, download } from "./dom.ts";
import { drafts } from "./drafts.ts";
import { Editor } from "./editor.ts";
import { Engine } from "./engine.ts";
import { FIRST } from "./examples.ts";
import { nameToSave, notationOf, stemOf, textOf } from "./files.ts";
import * as origins from "./origins.ts";
import { drawing } from "./page.ts";
import { Picker } from "./picker.ts";
import type { DataFile, Program } from "./protocol.ts";
import { showTips, tablesIn } from "./results.ts";
import { NOTHING_ANSWERED, type Origin, Store, USUAL_GROUPING, problemOf } from "./state.ts";
import { StrategyTools } from "./strategy.ts";

/** The program runs after this pause in typing. A shorter one answers sooner, but wastes work. */
const PAUSE_MS = 300;
/** "More trials" multiplies the number of trials, and so the wait, by this. */
const MORE_TRIALS = 4;
const PAGE_KEY = "oddsmith page";
let pause: number | undefined;

const editor = new Editor(byId("editor"), {
  changed: typed,
  async namesAt(offset) {
    const answer = await engine.ask({ ...store.state.program, do: "names", offset });
    return answer && "names" in answer ? answer.names : [];
  },
});
const controls = new Controls(byId("controls"), (place, text) => editor.replace(place, text));
const strategyTools = new StrategyTools((grouping) => {
  store.update({ grouping });
  void asker.redraw();
});
const store: Store = new Store(
  drawing(editor, controls, strategyTools, {
    goTo: (place) => editor.goTo(place),
    apply: (fix) => editor.mend(fix, fix.insert),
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
const asker = new Asker(store, engine);
const picker = new Picker({
  openExample(example) {
    const { text, data } = example;
    visit({ ...PLAIN, text, data }, origins.originOfExample(example));
  },
  openDraft: (draft) => visit(draft.program, origins.originOfDraft(draft)),
  draftsChanged,
});
const dataDialog = new DataDialog(dataChanged);

// Running the program

function run(): void {
  clearTimeout(pause);
  pause = undefined;
  writeAddress();
  void asker.run();
}

/** Estimates the odds. The seed and the trials go into the URL, so that a link repeats them. */
function estimate(): void {
  const exactRows = (problemOf(store.state) ?? store.state.progress)?.rows ?? 0;
  void asker.estimate(exactRows, (settings) => {
    change(settings);
    writeAddress();
  });
}

// Changing the program

/**
 * Changes the program, and saves its draft. `edit` is given if the text or the data has changed.
 * An edit that starts a new draft leaves the original in the history, for the Back button.
 */
function change(changes: Partial<Program>, edit?: { replacesAll: boolean }): void {
  const before = store.state.origin;
  const program = { ...store.state.program, ...changes };
  const fresh = edit && origins.newDraftFor(before, edit.replacesAll);
  if (fresh && before.kind !== "new") history.pushState(null, "", toHash(program));
  let origin = fresh ?? (edit ? { ...before, isUntouched: false } : before);
  const isWanted = edit || (origin.draft && !origin.isUnsaved);
  if (isWanted && program.text.trim()) origin = origins.saved(origin, program);
  store.update({ program, origin, mishap: "" });
  if (fresh || origin.draft?.key !== before.draft?.key) writeAddress();
}

/** Handles an edit: moves the controls along with the text, and schedules a run. */
function typed(changes: ChangeSet): void {
  const moved = store.state.controls.map((control) => ({
    ...control,
    from: changes.mapPos(control.from, -1),
    to: changes.mapPos(control.to, 1),
  }));
  let replacesAll = false;
  changes.iterChangedRanges((from, to) => (replacesAll ||= to - from === changes.length));
  store.state = { ...store.state, controls: editor.text.trim() ? moved : [], progress: undefined };
  change({ text: editor.text, ...EXACTLY }, { replacesAll });
  clearTimeout(pause);
  pause = window.setTimeout(run, PAUSE_MS);
}

/** Replaces the program's data. A file that was `kept` gets a `use`, unless it has one. */
function dataChanged(data: DataFile[], kept?: DataFile): void {
  change({ data, ...EXACTLY }, { replacesAll: false });
  const { program, vocabulary } = store.state;
  const isTaken = (name: string) => vocabulary.some(({ text }) => text === name);
  if (kept) editor.replace({ from: 0, to: 0 }, lineToUse(program, kept.name, isTaken));
  run();
}

/** Changes some settings, and runs the program at once. */
function choose(choices: Partial<Program>): void {
  change(choices);
  run();
}

/** Changes how the results are shown, which never computes them again. */
function show(choices: Partial<Program>): void {
  change(choices);
  writeAddress();
  void asker.redraw();
}

// Opening another program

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
  if (text === undefined)
    return store.update({ mishap: `${name} could not be opened, because it is not UTF-8 text.` });
  visit({ ...PLAIN, text, dialect: notationOf(name) }, { kind: "file", name, file: name });
}

function writeAddress(): void {
  const { program, origin } = store.state;
  history.replaceState(origins.noteOf(origin), "", toHash(program));
}

function open(opened: Program, origin: Origin): void {
  editor.open(opened.text);
  const program = { ...opened, text: editor.text };
  store.update({ program, origin, ...NOTHING_ANSWERED, controls: [], mishap: "" });
  store.update({ grouping: USUAL_GROUPING });
  strategyTools.clear();
  byId("output").scrollTo(0, 0);
  scrollTo(0, 0);
  run();
}

/** Opens another program, in a new entry of the history. */
function visit(program: Program, origin: Origin): void {
  writeAddress();
  history.pushState(null, "", toHash(program));
  open(program, origin);
}

function draftsChanged(): void {
  store.update({ origin: origins.afterStorageChanged(store.state.origin, store.state.program) });
  writeAddress();
}

// The buttons

const [dialect, view] = ["dialect", "view"].map(byId<HTMLSelectElement>);
const [exact, file] = ["exact", "file"].map(byId<HTMLInputElement>);
dialect.append(...Object.entries(NOTATIONS).map(([value, name]) => new Option(name, value)));
dialect.onchange = () => choose({ dialect: dialect.value, ...EXACTLY });
view.onchange = () => show({ view: view.value });
exact.onchange = () => show({ exact: exact.checked });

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
    const exported = await asker.ask({ ...store.state.program, do: "export", format });
    if (!exported) return;
    download(`${stemOf(store.state.origin)}.${format}`, exported.text);
    confirmOn(button, "Saved");
  };
}

byId("again").onclick = run;
byId("estimate").onclick = estimate;
byId("more").onclick = () => choose({ trials: store.state.program.trials * MORE_TRIALS });
byId("exactly").onclick = () => choose(EXACTLY);
byId("stop").onclick = () => {
  clearTimeout(pause);
  engine.stop();
  store.update({ work: "stopped" });
};
byId("roll").onclick = async () => {
  if (pause) run();
  const { program, work, progress, asked } = store.state;
  const value = await asker.ask({ ...program, do: "roll" });
  if (value) store.update({ rolls: { of: program, value } });
  if (value && work === "stopped" && !asker.pending) store.update({ work, progress, asked });
};

// The browser

showTips();
addEventListener("storage", draftsChanged);
let resizing: number | undefined;
addEventListener("resize", () => {
  clearTimeout(resizing);
  if (Math.abs(byId("results").clientWidth - asker.chartWidth) > 20 && !asker.pending)
    resizing = window.setTimeout(() => asker.redraw(), PAUSE_MS);
});
addEventListener("popstate", () => {
  const program = fromHash(location.hash);
  if (program) open(program, origins.originOf(program, history.state ?? undefined));
});
// The URL is updated only after a pause in typing, so a quick reload would lose the last edits.
addEventListener("pagehide", () => sessionStorage.setItem(PAGE_KEY, toHash(store.state.program)));
addEventListener("pageshow", ({ persisted }) => persisted && draftsChanged());

function hashAtStart(): string {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  try {
    return (navigation?.type === "reload" && sessionStorage.getItem(PAGE_KEY)) || location.hash;
  } catch {
    return location.hash;
  }
}

const [linked, [newest]] = [fromHash(hashAtStart()), drafts()];
if (linked) open(linked, origins.originOf(linked, history.state ?? undefined));
else if (newest) open(newest.program, origins.originOfDraft(newest));
else open({ ...PLAIN, text: FIRST }, { kind: "example", name: "Welcome" });
