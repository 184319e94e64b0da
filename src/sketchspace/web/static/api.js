// The server's routes. A sketch is {strokes, file}: the file, if there is one, is what is sent.

const PATIENCE = 15;
const UPLOAD_PATIENCE = 60;
export const LONG_PATIENCE = 3600;

function bodyOf(sketch, photo, json) {
  if (json) return { headers: { "content-type": "application/json" }, body: JSON.stringify(json) };
  const strokes = sketch?.strokes?.map((line) => [line.map(([x]) => x), line.map(([, y]) => y)]);
  if (!photo && !sketch?.file) {
    return sketch ? { headers: { "content-type": "application/json" }, body: JSON.stringify({ strokes }) } : {};
  }
  const body = new FormData();
  if (sketch) body.append("sketch", sketch.file ?? new Blob([JSON.stringify({ drawing: strokes })]));
  if (photo) body.append("photo", photo);
  return { body, seconds: (sketch?.file?.size ?? 0) + (photo?.size ?? 0) > 2 ** 20 ? UPLOAD_PATIENCE : PATIENCE };
}

// Gives up after `seconds`, whether the answer never starts or stops halfway.
export async function fetched(url, { signal, seconds = PATIENCE, ...options } = {}) {
  const passingError = (message) => Object.assign(new Error(message), { passing: true });
  const unreachable = () => passingError("The server cannot be reached. Is sketchspace still running?");
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), 1000 * seconds);
  const response = await fetch(url, { ...options, signal: AbortSignal.any([late.signal, signal ?? late.signal]) })
    .then(async (answer) => new Response(answer.status === 204 ? null : await answer.blob(), answer))
    .catch(() => { throw late.signal.aborted ? passingError("The server took too long to answer.") : unreachable(); })
    .finally(() => clearTimeout(timer));
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  if (!detail && response.status >= 502) throw unreachable();
  if (!detail && response.status === 413) throw new Error("That file is too large for this server.");
  const passing = [409, 429, 503].includes(response.status);
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), { passing, status: response.status });
}

export function send(route, { method = "GET", query = {}, sketch, photo, json, signal, seconds, server = "" } = {}) {
  const given = Object.entries(query).flatMap(([name, values]) => [values ?? ""].flat().map((value) => [name, value]));
  const search = new URLSearchParams(given.filter(([, value]) => value !== ""));
  return fetched(`${server}api/${route}?${search}`, { method, signal, ...bodyOf(sketch, photo, json), ...(seconds && { seconds }) });
}

export async function call(route, options) {
  const response = await send(route, options);
  return response.status === 204 ? null : response.json();
}

// Fetched first, since a plain link would save an error as if it were the file.
export async function save(url, download) {
  const href = URL.createObjectURL(await (await fetched(url, { seconds: LONG_PATIENCE })).blob());
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const photoUrl = (id, size) => `api/photos/${id}?size=${size}`;

// Tells every view that the pairs or the model may have changed.
export const announceChange = () => dispatchEvent(new Event("indexchange"));

export async function savePair(sketch, photo) {
  const pair = await call("pairs", { method: "POST", query: { photo: photo.id }, sketch });
  dispatchEvent(new CustomEvent("pairschange"));
  announceChange();
  return pair;
}

export async function deletePair(pair) {
  await call(`pairs/${pair.id}`, { method: "DELETE" });
  dispatchEvent(new CustomEvent("pairschange", { detail: pair }));
  announceChange();
}
