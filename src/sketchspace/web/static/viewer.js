// The larger view of a photo. It is a step in the browser's history, so Back closes it.

import { fetched, photoUrl } from "./api.js";
import { byId, element, fitFrame, placeBox, say } from "./dom.js";
import { priceOf, safeLink } from "./products.js";

const DOUBLE_CLICK_MS = 500;
const viewer = byId("viewer");
const picture = byId("viewer-photo");

let opening = { timeStamp: -Infinity };
let leaving = false;

export const viewed = () => history.state?.viewer;

export function enlarge(photo, click) {
  opening = click;
  history.pushState({ ...history.state, viewer: photo }, "");
  showViewer();
}

export function closeViewer() {
  if (viewed() && !leaving) history.back();
  leaving = Boolean(viewed());
}

export async function showViewer() {
  const photo = viewed();
  leaving = false;
  if (!photo) return viewer.close();
  const { product, path } = photo;
  // A relative link belongs to the shop's own site, which this page is not.
  const link = /^https?:/i.test(product?.link) && safeLink(product.link);
  byId("viewer-name").replaceChildren(link ? element("a", { href: link, target: "_blank" }, product.title) : product?.title ?? path);
  say(byId("viewer-status"), product ? priceOf(product) : "");
  picture.parentNode.hidden = true;
  if (!viewer.open) viewer.showModal();
  try {
    const blob = await (await fetched(photoUrl(photo.id, 1400))).blob();
    if (viewed()?.id !== photo.id) return;
    URL.revokeObjectURL(picture.src);
    Object.assign(picture, { src: URL.createObjectURL(blob), alt: path });
    placeBox(picture.nextSibling, photo.box);
    picture.parentNode.hidden = false;
  } catch (error) {
    say(byId("viewer-status"), error.message, true);
  }
}

// The second click of a double click lands on whatever has just opened under the pointer.
viewer.addEventListener("click", (event) => {
  const isNear = Math.hypot(event.clientX - opening.clientX, event.clientY - opening.clientY) < 12;
  if (event.detail > 1 || (event.detail && isNear && event.timeStamp - opening.timeStamp < DOUBLE_CLICK_MS)) {
    event.stopPropagation();
    event.preventDefault();
  }
}, { capture: true });
viewer.oncancel = (event) => {
  event.preventDefault();
  closeViewer();
};
viewer.onclose = () => viewer.open || closeViewer();
picture.onload = fitFrame;
byId("viewer-close").onclick = closeViewer;
