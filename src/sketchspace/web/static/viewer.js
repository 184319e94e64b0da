// The larger view of a photo. It is a step in the browser's history, so Back closes it.

import { call, fetched, photoUrl, save } from "./api.js";
import { OFFLINE, dragOriginal, hasLibrary, labelOf, nameOf, originalUrl, photosOnShow, thumbnailUrl } from "./cards.js";
import { DOUBLE_CLICK_MS, boxesOf, byId, element, fitFrame, once, reporting, say } from "./dom.js";
import { canPair, showMark, toggleMark } from "./marks.js";
import { showPin, togglePin } from "./pinning.js";
import { priceOf, safeLink } from "./products.js";
import { session } from "./session.js";

const SWIPE_PIXELS = 50;
const LARGEST_SHOWN_AS_IT_IS = 30e6;
const viewer = byId("viewer");
const picture = byId("viewer-photo");
const stage = viewer.querySelector(".stage");
const status = byId("viewer-status");

let opening = { timeStamp: -Infinity };
let leaving = false;
let facts = null;
let turn = 0;
let touch = null;

export const viewed = () => history.state?.viewer;
export const paging = { hasMore: () => false, more: async () => {} };

export function enlarge(photo, click) {
  opening = click;
  history.pushState({ ...history.state, viewer: photo, session }, "");
  showViewer();
}

export function closeViewer() {
  if (viewed() && !leaving) history.back();
  leaving = Boolean(viewed());
}

// A browser saves, copies and drags what it shows, so it is shown the original where it can be.
const isShownAsItIs = () => facts && /\.(jpe?g|png|webp|gif|avif)$/i.test(facts.path) && facts.bytes < LARGEST_SHOWN_AS_IT_IS;

export async function showViewer() {
  const photo = viewed();
  const ticket = ++turn;
  leaving = false;
  if (!photo) return viewer.close();
  const { product, path } = photo;
  // A relative link belongs to the shop's own site, which this page is not.
  const link = /^https?:/i.test(product?.link) && safeLink(product.link);
  byId("viewer-name").replaceChildren(link ? element("a", { href: link, target: "_blank" }, product.title) : product?.title ?? nameOf(photo));
  say(status, product ? priceOf(product) : "");
  showMark(byId("viewer-pair"), photo).hidden = !canPair() || location.hash === "#boards";
  showPin(byId("viewer-pin"), photo);
  showSteps();
  showFacts(null);
  zoom(false);
  Object.assign(picture, { src: thumbnailUrl(photo), alt: labelOf(photo) });
  picture.parentNode.replaceChildren(picture, ...boxesOf(photo));
  if (!viewer.open) viewer.showModal();
  try {
    if (hasLibrary()) {
      const { photos: [found] } = await call("details", { method: "POST", json: { photos: [path] } });
      if (ticket !== turn) return;
      showFacts(found?.id === photo.id ? found : null);
      if (facts?.offline) return say(status, `This photo is ${OFFLINE}, so only its thumbnail can be shown.`);
    }
    await load(ticket, ...(isShownAsItIs() ? [originalUrl(photo)] : []), photoUrl(photo.id, 2048));
  } catch (error) {
    if (ticket === turn) say(status, error.message, true);
  }
}

// Shows the first that the browser can decode. The picture on show stays until then.
async function load(ticket, ...urls) {
  for (const src of urls) {
    const isWhole = await new Promise((resolve) => element("img", { src, onload: () => resolve(true), onerror: () => resolve(false) }));
    if (ticket !== turn) return;
    if (isWhole) return void (picture.src = src);
  }
  await fetched(urls.at(-1)); // The server says why.
}

function showFacts(found) {
  facts = found;
  for (const button of viewer.querySelectorAll(".needs-file")) button.disabled = !facts || facts.offline;
  const { taken, width, height, bytes, camera, rating, caption, keywords, file } = facts ?? {};
  const size = bytes && (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
  const date = taken && new Date(taken).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const stars = rating > 0 ? "★".repeat(rating) : rating < 0 && "Rejected";
  const lines = [[date, width && `${width} × ${height}`, size, camera, stars], [caption, keywords?.join(", ")], [file]];
  byId("viewer-facts").replaceChildren(...lines.map((parts) => element("div", {}, parts.filter(Boolean).join(" · "))));
}

const position = () => photosOnShow().findIndex(({ path }) => path === viewed()?.path);

export function showSteps() {
  byId("viewer-previous").ariaDisabled = position() < 1;
  byId("viewer-next").ariaDisabled = position() < 0 || (position() === photosOnShow().length - 1 && !paging.hasMore());
}

const step = reporting(async (by) => {
  const ticket = turn;
  if (position() < 0 || leaving) return;
  if (position() + by === photosOnShow().length && paging.hasMore()) await paging.more();
  const photo = photosOnShow()[position() + by];
  if (!photo || ticket !== turn) return;
  history.replaceState({ ...history.state, viewer: photo }, "");
  showViewer();
});

// At full size, a pixel of the photo is a pixel of the page. `at` is the point to keep in view.
function zoom(isOn, at = [0.5, 0.5]) {
  stage.classList.toggle("zoomed", isOn);
  byId("viewer-zoom").ariaPressed = isOn;
  picture.parentNode.style.width = isOn ? `${facts.width ?? picture.naturalWidth}px` : "";
  stage.scrollTo(at[0] * stage.scrollWidth - stage.clientWidth / 2, at[1] * stage.scrollHeight - stage.clientHeight / 2);
}

const toggleZoom = reporting(async (at) => {
  if (!facts || facts.offline) return;
  const isOn = !stage.classList.contains("zoomed");
  zoom(isOn, at);
  if (isOn) await load(++turn, ...(isShownAsItIs() ? [originalUrl(facts)] : []), `api/photos/${facts.id}/full`);
});

// A clipboard takes no picture but PNG.
async function asPng(id) {
  const bitmap = await createImageBitmap(await (await fetched(`api/photos/${id}/full`)).blob());
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  return canvas.convertToBlob();
}

// The second click of a double click lands on whatever has just opened under the pointer.
viewer.addEventListener("click", (event) => {
  const isNear = Math.hypot(event.clientX - opening.clientX, event.clientY - opening.clientY) < 12;
  if (event.detail && isNear && (event.detail > 1 || event.timeStamp - opening.timeStamp < DOUBLE_CLICK_MS)) {
    event.stopPropagation();
    event.preventDefault();
  }
}, { capture: true });
viewer.oncancel = (event) => {
  event.preventDefault();
  closeViewer();
};
viewer.onclose = () => viewer.open || closeViewer();
addEventListener("keydown", (event) => {
  if (!viewer.open || event.altKey || event.ctrlKey || event.metaKey || event.target.closest?.("select")) return;
  const action = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), z: () => toggleZoom() }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
stage.onpointerdown = (event) => { touch = event.pointerType !== "mouse" && event.isPrimary ? event : null; };
stage.onpointerup = ({ clientX, clientY }) => {
  const [across, down] = touch ? [clientX - touch.clientX, clientY - touch.clientY] : [0, 0];
  if (!stage.classList.contains("zoomed") && Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) step(-Math.sign(across));
};
picture.onload = fitFrame;
picture.onclick = ({ offsetX, offsetY }) => toggleZoom([offsetX / picture.width, offsetY / picture.height]);
picture.ondragstart = (event) => facts && dragOriginal(event, facts);
byId("viewer-close").onclick = closeViewer;
byId("viewer-previous").onclick = () => step(-1);
byId("viewer-next").onclick = () => step(1);
byId("viewer-zoom").onclick = () => toggleZoom();
byId("viewer-pin").onclick = once(() => togglePin(viewed()));
byId("viewer-download").onclick = once(() => save(originalUrl(facts), nameOf(facts)));
byId("viewer-copy").onclick = once(async () => {
  if (!navigator.clipboard?.write) throw new Error("This browser lets no page copy a picture here; use Download.");
  await navigator.clipboard.write([new ClipboardItem({ "image/png": asPng(facts.id) })]);
  say(status, "Copied.");
});
byId("viewer-pair").onclick = once(() => {
  const photo = viewed();
  closeViewer();
  return toggleMark(photo);
});
