import { parentPort } from "node:worker_threads";
import { Engine } from "../engine/engine";
import { answer } from "../engine/remote";

const receive = answer(new Engine("cpu"), (reply) => parentPort?.postMessage(reply));
parentPort?.on("message", receive);
