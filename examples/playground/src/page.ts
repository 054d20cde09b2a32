// Draws the page from the state (see state.ts), and from nothing else.
import { ESTIMATE_SECONDS } from "./asking.ts";
import type { Controls } from "./controls.ts";
import { byId, make, onChange } from "./dom.ts";
import { nameOf } from "./drafts.ts";
import type { Editor } from "./editor.ts";
import type { DataFile, Problem, Remark, Results, Rolls, Word } from "./protocol.ts";
import { type Remedies, remarkOf } from "./remarks.ts";
import { fill } from "./results.ts";
import { rollsOf } from "./rolls.ts";
import { type State, aboutTheText, current, problemOf } from "./state.ts";
import type { StrategyTools } from "./strategy.ts";

const NO_NOTICES: Remark[] = [];
const WORK = {
  none: "",
  loading: "Loading the engine…",
  working: "Working…",
  stopped: "Stopped.",
  "not loaded": "The engine could not be downloaded. Check your connection.",
  broken: "The engine stopped unexpectedly.",
};

export interface Actions extends Remedies {
  estimate(): void;
  editData(file: DataFile): void;
}

/** Returns the function that draws a state. It skips the slow parts whose data is unchanged. */
export function drawing(
  editor: Editor,
  controls: Controls,
  strategyTools: StrategyTools,
  actions: Actions,
): (state: State) => void {
  const setDialect = onChange((dialect: string, words: Word[]) =>
    editor.setDialect(dialect, words),
  );
  // CodeMirror cannot be updated from inside its own change listener, so this is deferred.
  const mark = onChange((problem: Problem | undefined, notices: Remark[]) =>
    queueMicrotask(() => editor.mark(problem, notices)),
  );
  const drawResults = onChange((results?: Results) => {
    fill(byId("results"), results?.html ?? "");
    fill(byId("strategy"), results?.strategy ?? "");
    strategyTools.search();
  });
  const drawNotices = onChange((notices: Remark[], text: string, apply: boolean) => {
    byId("notices").replaceChildren(
      ...notices.map((notice) => remarkOf(notice, text, apply ? actions : undefined)),
    );
  });
  const drawProblem = onChange((problem: Problem | undefined, text: string) => {
    const remark = problem && remarkOf(problem, text, actions);
    const offer = `Estimate it instead (${ESTIMATE_SECONDS} s)`;
    if (problem?.canEstimate)
      remark?.append(make("button", { className: "main", onclick: actions.estimate }, offer));
    byId("problem").replaceChildren(remark ?? "");
  });
  const drawData = onChange((data: DataFile[]) => {
    const buttonOf = (file: DataFile) =>
      make("button", { title: "Edit this data", onclick: () => actions.editData(file) }, file.name);
    byId("data").replaceChildren(...data.map(buttonOf));
  });
  const drawRolls = onChange((rolls?: Rolls) =>
    byId("rolls").replaceChildren(...(rolls ? rollsOf(rolls) : [])),
  );

  return (state) => {
    const { program, results } = state;
    const problem = problemOf(state);
    const noticesApply = Boolean(aboutTheText(state, results));
    const notices = results?.value.notices ?? NO_NOTICES;
    setDialect(program.dialect, state.vocabulary);
    mark(problem, noticesApply ? notices : NO_NOTICES);
    controls.show(state.controls, program.text);
    drawData(program.data);
    drawProblem(problem, program.text);
    drawRolls(aboutTheText(state, state.rolls));
    drawResults(results?.value);
    strategyTools.show(results?.value, state.grouping);
    drawNotices(notices, results?.of.text ?? "", noticesApply);
    drawBars(state, problem);
    drawStatus(state, problem);
  };
}

/** Updates the title and the settings, and enables the buttons that apply. */
function drawBars(state: State, problem?: Problem): void {
  const { program, origin } = state;
  const name = origin.draft ? nameOf(origin.draft) : origin.name;
  byId("name").textContent = name;
  document.title = `${name} · oddsmith`;
  byId<HTMLSelectElement>("dialect").value = program.dialect;
  byId<HTMLSelectElement>("view").value = program.view;
  byId<HTMLInputElement>("exact").checked = program.exact;
  byId("unsaved").hidden = !origin.isUnsaved;
  byId("warning").hidden = !origin.hasFailedToSave;
  byId("mishap").textContent = state.mishap;

  const isBlank = !program.text.trim();
  const results = current(state, state.results);
  const able = {
    "#save, #share": !isBlank,
    "#roll":
      !isBlank &&
      results?.html !== "" &&
      state.work !== "not loaded" &&
      (!problem || problem.canEstimate),
    "#exports button": Boolean(results?.html),
  };
  for (const [buttons, isAble] of Object.entries(able)) {
    document
      .querySelectorAll<HTMLButtonElement>(buttons)
      .forEach((button) => (button.disabled = !isAble));
  }
}

/** Whether an exact run has been slow enough to report its progress, and has no result yet. */
function isWorthEstimating({ work, progress, asked, program }: State): boolean {
  const isUnfinished = work === "working" || work === "stopped";
  const isExact = asked === "run" && !program.trials;
  return isUnfinished && isExact && Boolean(progress) && program.dialect !== "anydice";
}

/** Updates the status line, and marks the results as old if the program has changed. */
function drawStatus(state: State, problem?: Problem): void {
  const results = current(state, state.results);
  const isOld = Boolean(state.results?.value.html) && !results;
  const trials = state.work === "none" && results?.trials;
  const estimate = trials ? `An estimate from ${trials.toLocaleString("en")} trials.` : "";
  const progress = state.work === "working" && state.progress?.text;
  byId("status").textContent = progress || WORK[state.work] || estimate;
  byId("old").hidden = !isOld;
  byId("output").classList.toggle("old", isOld);
  byId("progress").classList.toggle("active", isOld || state.work !== "none");
  byId("stop").hidden = state.work !== "working";
  byId("again").hidden = !["stopped", "not loaded", "broken"].includes(state.work);
  byId("again").textContent = state.work === "stopped" ? "Run again" : "Try again";
  byId("exactly").hidden = byId("more").hidden = !trials;
  byId("estimate").hidden = !isWorthEstimating(state);
  byId("welcome").hidden = Boolean(state.results?.value.html || problem) || state.work !== "none";
}
