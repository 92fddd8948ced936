// The build points `#engine` at the WebGPU wasm for this worker.

import { Engine } from "./engine.ts";
import { abandon, expose } from "./remote.ts";

// burn opens the device itself, and would wait for ever on a lost one or read zeros after an
// error. Watching the device from here turns both into a failure, and the CPU takes over.
if ("GPUAdapter" in globalThis) {
  const requestDevice = GPUAdapter.prototype.requestDevice;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    const device = await requestDevice.call(this, descriptor);
    void device.lost.then((info) => abandon(`the device was lost: ${info.message}`));
    device.addEventListener("uncapturederror", (event) => abandon(event.error.message));
    return device;
  };
}

expose(new Engine("gpu"));
