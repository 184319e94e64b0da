// Uploaded files, kept through a reload. They are too large for the tab's own storage.

const KEPT_MS = 24 * 3600 * 1000;

const settled = (request) => new Promise((onsuccess, onerror) => Object.assign(request, { onsuccess, onerror })).then(() => request.result);

async function shelf() {
  const opening = indexedDB.open("sketchspace", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("files");
  const files = (await settled(opening)).transaction("files", "readwrite").objectStore("files");
  files.delete(IDBKeyRange.upperBound(Date.now() - KEPT_MS));
  return files;
}

shelf().catch(() => {}); // Old files go at every visit.

// Full or forbidden storage only means that the file is forgotten.
export async function keepFile(file) {
  const [key, bytes] = [Date.now() + Math.random(), await file.arrayBuffer()];
  return shelf().then((files) => settled(files.put(bytes, key))).catch(() => null);
}

export const forgetFiles = () => shelf().then((files) => settled(files.clear())).catch(() => {});

export async function keptFile(key) {
  const bytes = key && await shelf().then((files) => settled(files.get(key))).catch(() => null);
  return bytes ? new Blob([bytes]) : null;
}
