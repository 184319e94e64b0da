// What this tab remembers through a reload. Full or forbidden storage only means that it forgets.

const keyOf = (name) => `sketchspace ${location.pathname.replace(/sign-in$/, "")} ${name}`;
let isForgetting = false; // A page that is being left would note its place once more.

export function recall(name, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(name))) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(name, value) {
  if (isForgetting) return;
  try {
    sessionStorage.setItem(keyOf(name), JSON.stringify(value));
  } catch {
    // Nothing more can be done.
  }
}

// The owner's filters and marks may name what a visitor is not shown.
export function forgetAll() {
  isForgetting = true;
  for (const key of Object.keys(sessionStorage)) if (key.startsWith("sketchspace ")) sessionStorage.removeItem(key);
}

export const asDataUrl = (blob) => new Promise((resolve) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result) });
  reader.readAsDataURL(blob);
});

export const asBlob = (dataUrl) => new Blob([Uint8Array.from(atob(dataUrl.split(",")[1]), (c) => c.charCodeAt(0))]);
