// How `auto` chooses. No test machine has a GPU that could win, so here both devices are the CPU
// wasm, and each advances a pretend clock by what a character costs it.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { readBlob, wasm } from "../build/bundle.ts";
import { Engine } from "../src/engine/engine.ts";
import { translationOf } from "../src/engine/passage.ts";
import { Pool } from "../src/engine/pool.ts";
import { answer, type Call, connectTo } from "../src/engine/remote.ts";
import { compile } from "../src/engine/runtime.ts";
import type { Device } from "../src/engine/types.ts";
import { MODEL, native, sentences, TOY } from "./support/toy.ts";

/** Translates `count` sentences, and returns the devices that were started and that were used. */
async function run(t: TestContext, count: number, msPerCharacter: Record<Device, number>) {
  let clock = 0;
  t.mock.method(performance, "now", () => clock);
  const module = await compile(await wasm("cpu"));
  const started: Device[] = [];
  // While the GPU is on trial the CPU stands still, so that the clock counts only the GPU's time.
  let gpuCalls = 0;
  const start = (device: Device) => async () => {
    started.push(device);
    const connection = connectTo<Engine>((receive) => {
      const call = answer(new Engine(device), (reply) => {
        if (device === "gpu") gpuCalls++;
        receive(reply);
      });
      const post = async (message: Call) => {
        while (device === "cpu" && started.includes("gpu") && gpuCalls < 3) await setImmediate();
        const characters = message.method === "translate" ? `${message.args[1]}`.length : 0;
        clock += characters * msPerCharacter[device];
        call(message);
      };
      return { post, stop() {} };
    });
    return { module, connection };
  };
  const limits = { maxWorkers: 1, modelCopiesBytes: Infinity };
  const runtime = { ...limits, startCpu: start("cpu"), startGpu: start("gpu") };
  const pool = await Pool.openWhole(runtime, await readBlob(MODEL));
  const [text, direction] = [sentences(count).join(" "), { from: TOY, to: "es" }];
  const [passage] = await pool.outline([text], direction);
  assert(passage);
  await pool.fill(passage.sentences, { ...direction, beam: 1, device: "auto" });
  assert.equal(translationOf(passage), native(text, ["--beam", "1"]));
  return { started, used: [...new Set(passage.sentences.map(({ draft }) => draft?.origin))] };
}

test("auto does not start the GPU for a job that the CPU will soon finish", async (t) => {
  assert.deepEqual(await run(t, 400, { cpu: 1, gpu: 0.1 }), { started: ["cpu"], used: ["cpu"] });
});

test("auto hands a long job to a GPU that proves faster", async (t) => {
  const both = ["cpu", "gpu"];
  assert.deepEqual(await run(t, 400, { cpu: 10, gpu: 1 }), { started: both, used: both });
});

test("auto keeps a long job from a GPU that proves slower", async (t) => {
  const outcome = await run(t, 400, { cpu: 10, gpu: 50 });
  assert.deepEqual(outcome, { started: ["cpu", "gpu"], used: ["cpu"] });
});
