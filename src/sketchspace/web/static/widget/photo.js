// A shopper's photo, made small before it leaves the phone. That also leaves out where it was taken.

import { send } from "../api.js";
import { element } from "../dom.js";
import { asDataUrl } from "../memory.js";

const SIDE = 768;

// Gives a URL that holds the picture. The server reads what the browser cannot, such as HEIC.
export async function shrunk(file, server) {
  const picture = await createImageBitmap(file).catch(() => null);
  if (!picture) return asDataUrl(await (await send("preview", { method: "POST", photo: file, server })).blob());
  const scale = Math.min(1, SIDE / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
  const canvas = element("canvas", { width, height });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, width, height);
  pen.drawImage(picture, 0, 0, width, height);
  picture.close();
  return canvas.toDataURL("image/jpeg", 0.9);
}
