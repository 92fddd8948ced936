import { Engine } from "./engine";
import { expose } from "./remote";

expose(new Engine("cpu"));
