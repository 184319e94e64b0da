// A shopper's photo, made small before it leaves the phone. That also leaves out where it was taken.

import { send } from "../api.js";
import { asDataUrl } from "../memory.js";
import { redrawn } from "../redraw.js";

const SIDE = 768;
const MOST_BYTES = 64 * 2 ** 20;

// Gives a URL that holds the picture. The server draws an SVG or PDF; any other file stays here.
export async function shrunk(file, server) {
  if (file.size > MOST_BYTES) throw new Error("The file is too large.");
  const small = await redrawn(file, SIDE);
  if (small) return small;
  if (!/svg|pdf/.test(file.type)) throw new Error("The browser cannot read that picture.");
  return asDataUrl(await (await send("preview", { method: "POST", photo: file, server })).blob());
}
