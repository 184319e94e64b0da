// A shopper's photo, made small before it leaves the phone. That also leaves out where it was taken.

import { send } from "../api.js";
import { asDataUrl } from "../memory.js";
import { redrawn } from "../redraw.js";

const SIDE = 768;

// Gives a URL that holds the picture. The server draws an SVG or PDF, which the browser cannot.
export async function shrunk(file, server) {
  return await redrawn(file, SIDE) ?? asDataUrl(await (await send("preview", { method: "POST", photo: file, server })).blob());
}
