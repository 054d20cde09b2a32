// Asks the engine about the current program, and puts its answers into the state.
import { byId } from "./dom.ts";
import type { Engine } from "./engine.ts";
import type { Exchanges, Kind, Program, Request, Results } from "./protocol.ts";
import { NOTHING_ANSWERED, type Store, aboutTheText, areAlike, askTheSame } from "./state.ts";

/** How long an estimate runs. A longer one is more accurate, but keeps the visitor waiting. */
export const ESTIMATE_SECONDS = 10;

export class Asker {
  /** How many requests are waiting for their answers, not counting the editor's. */
  pending = 0;
  /** The width for which the charts were last drawn. */
  chartWidth = 0;

  constructor(
    private store: Store,
    private engine: Engine,
  ) {}

  /**
   * Sends a request, and shows any error. Resolves to the answer, or to undefined if the request
   * failed or was stopped, or if the program has changed meanwhile.
   */
  async ask<K extends Kind>(request: Request<K>): Promise<Exchanges[K][1] | undefined> {
    const { store, engine } = this;
    const asked = store.state.program;
    const isARollBesideARun = this.pending > 0 && request.do === "roll";
    const work = engine.isReady ? "working" : "loading";
    if (!isARollBesideARun) store.update({ work, progress: undefined, asked: request.do });
    this.pending++;
    const answer = await engine.ask(request);
    this.pending--;
    if (!answer || !askTheSame(asked, store.state.program)) return undefined;
    if (!this.pending) store.update({ work: "none" });
    if (!("problem" in answer)) return answer as Exchanges[K][1];
    if (answer.problem.isMisread) store.update(NOTHING_ANSWERED);
    store.update({ problem: { of: asked, value: answer.problem } });
    return undefined;
  }

  /** Runs the current program, and shows its results. */
  async run(): Promise<void> {
    const { program } = this.store.state;
    if (!program.text.trim()) {
      this.engine.overtake();
      this.engine.startWorker();
      return this.store.update({ ...NOTHING_ANSWERED, work: "none" });
    }
    void this.findControls();
    const value = await this.ask({ ...program, ...this.layout(), do: "run" });
    if (value) await this.show(program, value);
  }

  /**
   * Draws the results again, after a change in how they are shown. The worker has kept their odds.
   * If there are no odds yet, this does nothing, so that a slow run is not started again.
   */
  async redraw(): Promise<void> {
    const { program, results } = this.store.state;
    if (results && askTheSame(results.of, program)) await this.run();
  }

  /**
   * Simulates the program for a fixed time, but keeps the rows whose exact odds are known. `adopt`
   * is given the settings that repeat the estimate.
   */
  async estimate(exactRows: number, adopt: (settings: Partial<Program>) => void): Promise<void> {
    const settings = { seed: Math.floor(Math.random() * 1e9), exactRows };
    const program = { ...this.store.state.program, ...settings };
    this.store.update({ problem: undefined });
    const seconds = ESTIMATE_SECONDS;
    const value = await this.ask({ ...program, ...this.layout(), seconds, do: "estimate" });
    if (!value) return;
    adopt({ ...settings, trials: value.trials });
    await this.show({ ...program, trials: value.trials }, value);
  }

  /** Shows the results. If the view was changed while they were computed, they are drawn again. */
  private async show(of: Program, value: Results): Promise<void> {
    this.store.update({ results: { of, value }, problem: undefined });
    if (!areAlike(of, this.store.state.program)) await this.redraw();
  }

  private layout() {
    this.chartWidth = byId("results").clientWidth;
    return { width: this.chartWidth, ...this.store.state.grouping };
  }

  private async findControls(): Promise<void> {
    const { program } = this.store.state;
    const value = await this.engine.ask({ ...program, do: "controls" });
    if (value && "controls" in value && aboutTheText(this.store.state, { of: program, value }))
      this.store.update({ controls: value.controls });
  }
}
