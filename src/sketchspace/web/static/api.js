// The server's routes. A sketch is {strokes, file}: the file, if there is one, is what is sent.

import { asQuickDraw } from "./pad.js";

function bodyOf(sketch, photo) {
  const strokes = sketch?.strokes && asQuickDraw(sketch.strokes);
  if (!photo && !sketch?.file) {
    return sketch ? { headers: { "content-type": "application/json" }, body: JSON.stringify({ strokes }) } : {};
  }
  const body = new FormData();
  if (sketch) body.append("sketch", sketch.file ?? new Blob([JSON.stringify({ drawing: strokes })]));
  if (photo) body.append("photo", photo);
  return { body };
}

export async function fetched(url, options) {
  const unreachable = () => Object.assign(new Error("The server cannot be reached. Is sketchspace still running?"), { passing: true });
  const response = await fetch(url, options).catch(() => { throw unreachable(); });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  if (!detail && response.status >= 502) throw unreachable();
  if (!detail && response.status === 413) throw new Error("That file is too large for this server.");
  const passing = [409, 429, 503].includes(response.status);
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), { passing, status: response.status });
}

export function send(route, { method = "GET", query = {}, sketch, photo, signal } = {}) {
  const given = Object.entries(query).flatMap(([name, values]) => [values ?? ""].flat().map((value) => [name, value]));
  const search = new URLSearchParams(given.filter(([, value]) => value !== ""));
  return fetched(`api/${route}?${search}`, { method, signal, ...bodyOf(sketch, photo) });
}

export async function call(route, options) {
  const response = await send(route, options);
  return response.status === 204 ? null : response.json();
}

export const photoUrl = (id, size) => `api/photos/${id}?size=${size}`;

// Tells every view that the pairs or the model may have changed.
export const announceChange = () => dispatchEvent(new Event("indexchange"));

export async function savePair(sketch, photo) {
  const pair = await call("pairs", { method: "POST", query: { photo: photo.id }, sketch });
  announceChange();
  return pair;
}

export async function deletePair(pair) {
  await call(`pairs/${pair.id}`, { method: "DELETE" });
  announceChange();
}
