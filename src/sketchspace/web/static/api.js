// The server's routes. A sketch is {strokes, file}: the file, if there is one, is what is sent.

export async function call(route, { method = "GET", query = {}, sketch } = {}) {
  const options = { method };
  if (sketch?.file) {
    options.body = new FormData();
    options.body.append("sketch", sketch.file);
  } else if (sketch) {
    const strokes = sketch.strokes.map((line) => [line.map(([x]) => x), line.map(([, y]) => y)]);
    options.headers = { "content-type": "application/json" };
    options.body = JSON.stringify({ strokes });
  }
  const given = Object.entries(query).filter(([, value]) => value !== "");
  const response = await fetch(`api/${route}?${new URLSearchParams(given)}`, options).catch(() => {
    throw new Error("The server cannot be reached. Is sketchspace still running?");
  });
  const body = await response.json().catch(() => null);
  if (!response.ok) throw new Error(body?.detail ?? `The server answered ${response.status}.`);
  return body;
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
