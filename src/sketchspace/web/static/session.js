// Signing out: afterwards neither Back nor another tab shows anything of the owner's.

import { byId } from "./dom.js";
import { forgetFiles } from "./files.js";
import { forgetAll, recall, remember } from "./memory.js";

const form = byId("sign-out");
const otherTabs = new BroadcastChannel("sketchspace sign-out");

// A tab's history cannot be cleared, so its steps carry this, and those of another session are emptied.
export const session = recall("session", Math.random());
remember("session", session);

function dropOldStep() {
  if (history.state && history.state.session !== session) history.replaceState(null, "");
}

function forget() {
  document.body.style.display = "none";
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
  for (const field of document.querySelectorAll("input")) field.value = ""; // Or Back would fill it in.
  forgetAll();
  return forgetFiles();
}

const startAfresh = () => forget().then(() => location.reload());

// Takes the server's info. This tab may have been away when the owner signed out.
export function followSession({ signed_in: isSignedIn }) {
  form.hidden = !isSignedIn;
  if (!isSignedIn && recall("signed in", false)) startAfresh();
  remember("signed in", isSignedIn);
}

form.onsubmit = async (event) => {
  event.preventDefault();
  await forget();
  await fetch(form.action, { method: "POST", redirect: "manual" }).catch(() => {});
  otherTabs.postMessage(null);
  form.submit(); // If the server is away, the browser now says so.
};
otherTabs.onmessage = startAfresh;
addEventListener("popstate", dropOldStep);
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted || form.hidden) return;
  document.body.style.display = "none";
  location.reload();
});
dropOldStep();
