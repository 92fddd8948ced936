import { parentPort } from "node:worker_threads";
import { Engine } from "../engine/engine.ts";
import { answer } from "../engine/remote.ts";

const receive = answer(new Engine("cpu"), (reply) => parentPort?.postMessage(reply));
parentPort?.on("message", receive);
