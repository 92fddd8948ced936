// Times our npm package and onnxruntime-web in one page, and posts the seconds back.

import { Translator } from "byteglot";
import * as ort from "onnxruntime-web/wasm";

interface Job {
  from: string;
  to: string;
  sources: string[];
  beams: number[];
  heads: number;
  width: number;
  layers: number;
}

const bytesOf = (text: string) => new TextEncoder().encode(text);

async function timed<T>(work: () => Promise<T>): Promise<[T, number]> {
  const start = performance.now();
  const result = await work();
  return [result, (performance.now() - start) / 1000];
}

async function ours({ from, to, sources }: Job, beam: number, members?: number) {
  const options = { from, to, beam, members };
  // Each pass has a translator of its own, so that none finds its sentences in a cache.
  async function pass(texts: string[]) {
    const translator = await Translator.load({ model: "model.byteglot", device: "cpu" });
    await translator.translate("Start here", options);
    const results = [];
    for (const text of texts) results.push(await timed(() => translator.translate(text, options)));
    translator.close();
    return results;
  }
  const singles = await pass(sources);
  const [[, file]] = await pass([sources.join("\n")]);
  const translations = singles.map(([translation]) => translation.text);
  return { singles: singles.map(([, seconds]) => seconds), file, translations };
}

/** A beam is that many greedy rows, which spares the peer all the work of ranking and reordering. */
async function peer(job: Job, beam: number, lengths: number[]): Promise<number[]> {
  const encoder = await ort.InferenceSession.create("encoder.onnx");
  const decoder = await ort.InferenceSession.create("decoder.onnx");
  const ids = (values: number[], shape: number[]) => new ort.Tensor("int32", values, shape);

  async function translate(source: string, length: number): Promise<void> {
    const bytes = [...bytesOf(source), 256];
    const positions = ids([...bytes.keys()], [bytes.length]);
    const feeds = { ...(await encoder.run({ ids: ids(bytes, [1, bytes.length]), positions })) };
    const size = job.width / job.heads;
    const empty = (shape: number[]) => new ort.Tensor("float32", [], [beam, job.heads, ...shape]);
    for (let layer = 0; layer < job.layers; layer++) {
      feeds[`past_keys${layer}`] = empty([size, 0]);
      feeds[`past_values${layer}`] = empty([0, size]);
    }
    feeds.ids = ids(Array(beam).fill(256), [beam, 1]);
    for (let step = 0; step < length; step++) {
      const { next, ...kept } = await decoder.run({ ...feeds, positions: ids([step], [1]) });
      for (const [name, tensor] of Object.entries(kept)) feeds[`past_${name}`] = tensor;
      feeds.ids = next;
    }
  }

  await translate("Start here", 20);
  const seconds = [];
  for (const [index, source] of job.sources.entries()) {
    seconds.push((await timed(() => translate(source, lengths[index])))[1]);
  }
  return seconds;
}

async function measure(job: Job) {
  // Threads need headers that a static host does not send.
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = new URL("./", location.href).href;
  const beams = [];
  for (const beam of job.beams) {
    const one = await ours(job, beam, 1);
    const lengths = one.translations.map((text) => bytesOf(text).length + 1);
    beams.push({ beam, one, all: await ours(job, beam), peer: await peer(job, beam, lengths) });
  }
  return { beams, browser: navigator.userAgent };
}

const job: Job = await (await fetch("job.json")).json();
const result = await measure(job).catch((error) => ({ error: String(error) }));
await fetch("result", { method: "POST", body: JSON.stringify(result) });
