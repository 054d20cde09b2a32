// Sends the page's requests to two web workers, each of which runs the library (see worker.ts).
//
// Python cannot be interrupted there, so a slow job is stopped by terminating its worker. Loading a
// new one takes seconds, so a spare is kept ready to take over from the main worker. Meanwhile the
// spare answers the editor. A job is overtaken when a newer request makes its answer useless.
import type { Answer, FromWorker, Kind, Progress, Request, Word } from "./protocol.ts";

/**
 * An overtaken job gets this long to finish before its worker is terminated. Waiting can save
 * loading a new worker, but it delays the next job.
 */
const PATIENCE_MS = 600;
/** A worker that is silent this long has failed. A busy one reports several times a second. */
const LONGEST_SILENCE_MS = 45_000;
/** Requests that must go to the main worker, because that caches the last report. */
const ON_THE_REPORT: Kind[] = ["run", "estimate", "export"];
const FOR_THE_EDITOR: Kind[] = ["controls", "names"];

interface Job {
  request: Request;
  /** Resolves the request. The answer is null if the job was stopped or overtaken. */
  finish(answer: unknown): void;
  overtakenAt?: number;
}

/** A worker, with the job that it is doing. */
interface Slot {
  worker: Worker;
  isReady: boolean;
  job?: Job;
  watchdog?: number;
}

export interface Listener {
  ready(vocabulary: Word[]): void;
  progress(progress: Progress): void;
  failed(how: "loading" | "working"): void;
}

export class Engine {
  /** The main worker, and then the spare. */
  private slots: Slot[] = [];
  private waiting: Job[] = [];

  constructor(private listener: Listener) {}

  get isReady(): boolean {
    return this.slots.some((slot) => slot.isReady);
  }

  /** Queues a request. Resolves to its answer, or to null if it is stopped or overtaken. */
  ask<K extends Kind>(request: Request<K>): Promise<Answer<K> | null> {
    if (request.do === "run" || request.do === "estimate") this.overtake();
    this.drop((job) => job.request.do === request.do && FOR_THE_EDITOR.includes(request.do));
    return new Promise((finish) => {
      this.waiting.push({ request, finish });
      this.startWorker();
      this.dispatch();
    });
  }

  /** Abandons every waiting or running request, except the editor's. */
  overtake(): void {
    this.drop((job) => !FOR_THE_EDITOR.includes(job.request.do));
    for (const { job } of this.slots) {
      if (job && !FOR_THE_EDITOR.includes(job.request.do)) {
        job.finish(null);
        job.overtakenAt ??= performance.now();
        setTimeout(() => this.dispatch(), PATIENCE_MS + 10);
      }
    }
  }

  /** Abandons the current work, and terminates its workers at once. */
  stop(): void {
    this.overtake();
    this.slots.filter(({ job }) => job?.overtakenAt).forEach((slot) => this.terminate(slot));
    this.startWorker();
  }

  /**
   * Starts a worker if one is missing. The spare waits until the main worker is ready, so that it
   * does not slow that down.
   */
  startWorker(): void {
    if (this.slots.length > 1 || this.slots.some((slot) => !slot.isReady)) return;
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    const slot = { worker, isReady: false };
    worker.onmessage = (event: MessageEvent<FromWorker>) => this.receive(slot, event.data);
    worker.onerror = (event) => this.fail(slot, event.message);
    worker.postMessage({ home: new URL("python/", document.baseURI).href });
    this.slots.push(slot);
    this.resetWatchdog(slot);
  }

  private drop(unwanted: (job: Job) => boolean): void {
    this.waiting.filter(unwanted).forEach((job) => job.finish(null));
    this.waiting = this.waiting.filter((job) => !unwanted(job));
  }

  /** Replaces a worker whose overtaken job is late, and gives waiting jobs to free workers. */
  private dispatch(): void {
    const isFree = (slot: Slot) => slot.isReady && !slot.job;
    const isLate = ({ job }: Slot) =>
      performance.now() - (job?.overtakenAt ?? Infinity) > PATIENCE_MS;
    const late = this.slots.find(isLate);
    if (late && this.slots.every((slot) => slot.isReady) && this.slots.length > 1) {
      this.terminate(late);
      this.startWorker();
    }
    for (const job of this.waiting) {
      const able = ON_THE_REPORT.includes(job.request.do) ? this.slots.slice(0, 1) : this.slots;
      const slot = able.findLast(isFree);
      if (!slot) continue;
      this.waiting = this.waiting.filter((other) => other !== job);
      slot.job = job;
      slot.worker.postMessage(job.request);
      this.resetWatchdog(slot);
    }
  }

  /** Restarts the timer that detects a worker which has gone silent. */
  private resetWatchdog(slot: Slot): void {
    clearTimeout(slot.watchdog);
    if (slot.isReady && !slot.job) return;
    slot.watchdog = window.setTimeout(() => this.fail(slot, "it went silent"), LONGEST_SILENCE_MS);
  }

  private terminate(slot: Slot): void {
    clearTimeout(slot.watchdog);
    slot.worker.onmessage = slot.worker.onerror = null;
    slot.worker.terminate();
    slot.job?.finish(null);
    this.slots = this.slots.filter((other) => other !== slot);
  }

  /**
   * Removes a failed worker. It is not replaced until the next request, so that a fault in loading
   * is not repeated for ever.
   */
  private fail(slot: Slot, reason: string): void {
    console.error(reason);
    const isNeeded = slot === this.slots[0] || (slot.job && !slot.job.overtakenAt);
    this.terminate(slot);
    if (!isNeeded) return;
    this.drop(() => true);
    this.listener.failed(slot.isReady ? "working" : "loading");
  }

  private receive(slot: Slot, message: FromWorker): void {
    if ("failure" in message) return this.fail(slot, message.failure);
    // If both workers are busy, only the first is heard, so that the display does not alternate.
    const heard = this.slots.find(({ job }) => job && !job.overtakenAt);
    if ("progress" in message && slot === heard) this.listener.progress(message.progress);
    if ("ready" in message) {
      slot.isReady = true;
      this.listener.ready(message.ready);
      this.startWorker();
    }
    if ("answer" in message) {
      slot.job?.finish(JSON.parse(message.answer));
      slot.job = undefined;
    }
    this.resetWatchdog(slot);
    this.dispatch();
  }
}
