// Shares a job's sentences among workers, and decides between the CPU and the GPU.

import type { Engine, Ensemble } from "./engine.ts";
import { type Passage, passageOf, type Sentence } from "./passage.ts";
import { Queue } from "./queue.ts";
import { type Connection, messageOf } from "./remote.ts";
import type { Runtime, Started } from "./runtime.ts";
import type { Device, Direction, Draft, ModelInfo, SearchOptions } from "./types.ts";

/**
 * Characters in a batch. The CPU's is small: new input waits for the batch under way, and a larger
 * one takes more memory and is no faster.
 */
const BATCH = { cpu: 200, gpu: 4000 };
/** Each further worker needs this many characters of work to repay loading the model again. */
const WORK_PER_WORKER = 1500;
const IDLE_WORKER_MS = 20_000;
/** After this many characters further workers close at once, to leave room for the result. */
const LARGE_JOB = 30_000;
/** `auto` tries the GPU when the CPU still needs this long: less would not repay starting it. */
const GPU_TRIAL_MS = 20_000;
/** The CPU's speed is known after this much work. */
const TIMED_CHARACTERS = 2000;
const CACHED_SENTENCES = 10_000;

export interface Settings extends SearchOptions {
  device: Device | "auto";
  /** At most this many members. By default, all that have arrived. */
  members?: number;
}

export interface Watch {
  signal?: AbortSignal;
  /** Called after each batch, with the share of the job that is done. */
  onProgress?(done: number): void;
}

type Worker = Promise<Connection<Engine>>;
type Translate = (worker: Worker, batch: string[]) => Promise<Draft[]>;

const close = (worker: Worker | undefined) => worker?.then((own) => own.close()).catch(() => {});

export class Pool {
  /** Told why a GPU that was asked for, or was at work, has given way to the CPU. */
  onGpuFailure?: (reason: string) => void;
  private gpu?: Worker;
  private gpuState: "untried" | "on trial" | "faster" | "rejected" | "failed" = "untried";
  private cache = { settings: "", drafts: new Map<string, Draft>() };
  private jobs = 0;
  private idle?: ReturnType<typeof setTimeout>;
  private closed = false;
  private readonly runtime: Runtime;
  private readonly cpus: Worker[];
  readonly info: ModelInfo;
  /** The part of the model file that has arrived and been checked. */
  file: Blob;

  private constructor(runtime: Runtime, cpus: Worker[], info: ModelInfo, file: Blob) {
    this.runtime = runtime;
    this.cpus = cpus;
    this.info = info;
    this.file = file;
  }

  /** Opens a model by the start of its file. Returns nothing if that ends inside the header. */
  static async open(runtime: Runtime, start: Blob, fileBytes: number): Promise<Pool | undefined> {
    const { connection, module } = await runtime.startCpu();
    let pool: Pool | undefined;
    try {
      const info = await connection.remote.open(module, start, fileBytes);
      if (!info) return undefined;
      const opened = new Pool(runtime, [Promise.resolve(connection)], info, start);
      await opened.receive(start);
      pool = opened;
      return pool;
    } finally {
      if (!pool) connection.close();
    }
  }

  static async openWhole(runtime: Runtime, file: Blob): Promise<Pool> {
    return (await Pool.open(runtime, file, file.size)) as Pool;
  }

  /** Takes a longer start of the file, and checks and loads the members that it completes. */
  async receive(file: Blob): Promise<void> {
    await (await this.cpu(0)).remote.use({ file, members: this.membersIn(file) });
    this.file = file;
  }

  /** How many members have arrived. */
  get members(): number {
    return this.membersIn(this.file);
  }

  private membersIn(file: Blob): number {
    return this.info.memberEnds.filter((end) => end <= file.size).length;
  }

  async outline(texts: string[], { from, to }: Direction): Promise<Passage[]> {
    const outlines = await (await this.cpu(0)).remote.outline(texts, { from, to });
    return outlines.map((outline, index) => passageOf(texts[index] ?? "", outline));
  }

  /** The code for any name of a language. A name that the model does not know is left as it is. */
  async codeOf(name: string): Promise<string> {
    return (await (await this.cpu(0)).remote.codeOf(name)) ?? name;
  }

  async joinLines(text: string): Promise<string> {
    return (await this.cpu(0)).remote.joinLines(text);
  }

  async complete(sentence: string, start: string, settings: Settings): Promise<string> {
    const [ensemble, options] = this.split(settings);
    return (await this.cpu(0)).remote.complete(ensemble, sentence, start, options);
  }

  /** The `count` best translations of a sentence, or fewer if some are the same. */
  async alternatives(sentence: string, count: number, settings: Settings): Promise<string[]> {
    const [ensemble, options] = this.split({ ...settings, n_best: count });
    const drafts = await (await this.cpu(0)).remote.translate(ensemble, [sentence], options);
    return drafts.flatMap((draft) => [draft.text, ...draft.alternatives]);
  }

  /** Gives a draft to each sentence that lacks one. Recent sentences are not translated again. */
  async fill(sentences: Sentence[], settings: Settings, watch: Watch = {}): Promise<void> {
    const [ensemble, options] = this.split(settings);
    const key = [settings.device, ensemble.members, options].join();
    if (this.cache.settings !== key) this.cache = { settings: key, drafts: new Map() };
    const { drafts } = this.cache;
    const waiting = new Map<string, Sentence[]>();
    for (const sentence of sentences) {
      sentence.draft ??= drafts.get(sentence.source);
      if (sentence.draft) continue;
      if (!waiting.has(sentence.source)) waiting.set(sentence.source, []);
      waiting.get(sentence.source)?.push(sentence);
    }

    const queue = new Queue([...waiting.keys()]);
    const total = queue.size;
    let done = 0;
    const translate: Translate = async (worker, batch) =>
      (await worker).remote.translate(ensemble, batch, options);
    const deliver = (source: string, draft: Draft) => {
      for (const sentence of waiting.get(source) ?? []) sentence.draft = draft;
      drafts.set(source, draft);
      if (drafts.size > CACHED_SENTENCES) drafts.delete(drafts.keys().next().value ?? "");
      done += source.length;
    };
    const drain = async (worker: Worker, device: Device, afterBatch?: () => void) => {
      while (queue.size > 0 && this.choose(settings, total) === device) {
        watch.signal?.throwIfAborted();
        const batch = queue.take(BATCH[device]);
        const found = await translate(worker, batch).catch((error) => {
          queue.putBack(batch);
          throw error;
        });
        for (const [index, draft] of found.entries()) deliver(batch[index] ?? "", draft);
        watch.onProgress?.(done / total);
        afterBatch?.();
      }
    };

    const startedAt = performance.now();
    const cpuSpeed = () => done / (performance.now() - startedAt);
    const considerGpu = () => {
      const isLong = done >= TIMED_CHARACTERS && queue.size / cpuSpeed() > GPU_TRIAL_MS;
      if (settings.device !== "auto" || this.gpuState !== "untried" || !isLong) return;
      void this.tryGpu(queue.copy(), translate, cpuSpeed());
    };

    this.jobs++;
    clearTimeout(this.idle);
    try {
      while (queue.size > 0) {
        watch.signal?.throwIfAborted();
        if (this.choose(settings, total) === "gpu") {
          this.gpu ??= this.start(this.runtime.startGpu(true));
          await drain(this.gpu, "gpu").catch((error) => {
            // If the fault lay in the request, it comes again on the CPU and is thrown from there.
            if (!watch.signal?.aborted) this.giveUpGpu(error);
          });
        } else {
          const workers = Array.from({ length: this.workersFor(queue) }, (_, n) => this.cpu(n));
          // A worker takes no batch until it has started, so that a slow start holds nothing up.
          const drainCpu = (worker: Worker) => worker.then(() => drain(worker, "cpu", considerGpu));
          await Promise.all(workers.map(drainCpu));
        }
      }
    } finally {
      if (--this.jobs === 0 && this.cpus.length > 1) {
        const closeExtras = () => Promise.all(this.cpus.splice(1).map(close));
        if (done >= LARGE_JOB) await closeExtras();
        else this.idle = setTimeout(closeExtras, IDLE_WORKER_MS);
        // In Node, a timer would keep a finished program waiting.
        this.idle?.unref?.();
      }
    }
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.idle);
    [...this.cpus.splice(0), this.gpu].forEach(close);
  }

  private split({ device: _, members, ...options }: Settings): [Ensemble, string] {
    const ensemble = { file: this.file, members: Math.min(members ?? Infinity, this.members) };
    return [ensemble, JSON.stringify(options)];
  }

  private choose({ device }: Settings, jobSize: number): Device {
    if (device === "cpu" || this.gpuState === "failed") return "cpu";
    return device === "gpu" || (this.gpuState === "faster" && jobSize >= BATCH.gpu) ? "gpu" : "cpu";
  }

  private workersFor(queue: Queue): number {
    const { maxWorkers, modelCopiesBytes } = this.runtime;
    const affordable = Math.floor(modelCopiesBytes / (this.info.memberEnds.at(-1) ?? 1));
    const worthwhile = 1 + Math.floor(queue.size / WORK_PER_WORKER);
    return Math.max(1, Math.min(maxWorkers, affordable, worthwhile));
  }

  /** The `index`th CPU worker, started if there is none or it has crashed. */
  private cpu(index: number): Worker {
    const start = () => this.start(this.runtime.startCpu());
    const worker = this.cpus[index]?.then((own) => (own.closed ? start() : own), start) ?? start();
    this.cpus[index] = worker;
    return worker;
  }

  private async start(starting: Promise<Started>): Worker {
    const { connection, module } = await starting;
    try {
      if (this.closed) throw new Error("the translator is closed");
      await connection.remote.open(module, this.file, this.info.memberEnds.at(-1) ?? 0);
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Times the GPU on a sample, while the CPU carries on. Speeds are in characters a millisecond. */
  private async tryGpu(sample: Queue, translate: Translate, cpuSpeed: number): Promise<void> {
    this.gpuState = "on trial";
    // A worker of its own: one that `device: "gpu"` started may be on a software adapter.
    const gpu = this.start(this.runtime.startGpu(false));
    const speedOn = async (size: number) => {
      const [before, startedAt] = [sample.size, performance.now()];
      await translate(gpu, sample.take(size));
      return (before - sample.size) / (performance.now() - startedAt);
    };
    // The first batch also compiles the kernels, so only the second counts.
    const speed = await speedOn(BATCH.cpu)
      .then(() => speedOn(BATCH.gpu))
      .catch(() => 0);
    const isFaster = speed > cpuSpeed && !this.closed;
    if (this.gpuState === "on trial") this.gpuState = isFaster ? "faster" : "rejected";
    if (this.gpuState === "faster") this.gpu ??= gpu;
    if (this.gpu !== gpu) void close(gpu);
  }

  private giveUpGpu(error: unknown): void {
    if (this.gpuState === "failed") return;
    this.gpuState = "failed";
    void close(this.gpu);
    if (!this.closed) this.onGpuFailure?.(messageOf(error));
  }
}
