// A photo in a grid, and the ways to its pictures and its file.

import { fetched, photoUrl } from "./api.js";
import { boxesOf, caption, element, fitFrame } from "./dom.js";
import { pictureOf, priceOf } from "./products.js";

export const OFFLINE = "on a disk that is not connected";

export const hasLibrary = () => document.body.classList.contains("library");
export const nameOf = ({ path }) => path.split("/").pop();
// To a shop's visitor, a path is only an id.
export const labelOf = ({ path, product }) => product?.title ?? path;
export const thumbnailUrl = ({ id }) => (hasLibrary() ? `api/photos/${id}/thumbnail` : photoUrl(id, 320));
export const originalUrl = ({ id, path }) => new URL(`api/photos/${id}/original?${new URLSearchParams({ path })}`, document.baseURI).href;

// What is dropped on a desktop or another program is the original, under its own name.
export function dragOriginal({ dataTransfer }, photo) {
  if (photo.offline || !hasLibrary()) return;
  dataTransfer.setData("DownloadURL", `application/octet-stream:${nameOf(photo).replaceAll(":", "_")}:${originalUrl(photo)}`);
  dataTransfer.setData("text/uri-list", originalUrl(photo));
}

export function photoCard(photo, onclick) {
  const id = pictureOf(photo);
  const picture = element("img", { loading: "lazy", decoding: "async", src: thumbnailUrl({ id }), alt: labelOf(photo), draggable: false, onload: fitFrame });
  const frame = element("span", { className: "frame" }, picture, ...(id === photo.id ? boxesOf(photo) : []));
  picture.onerror = () => fetched(picture.src).catch((error) => frame.replaceWith(element("small", {}, error.message)));
  const open = element("button", { className: "open stage", title: "Enlarge", onclick }, frame);
  const card = element("li", { className: "card", photo, draggable: hasLibrary(), ondragstart: (event) => dragOriginal(event, photo) }, open);
  card.append(photo.product ? caption(photo.product.title, priceOf(photo.product), true) : caption(photo.path));
  if (photo.product?.availability === "out_of_stock") card.append(element("small", { className: "stock" }, "Sold out"));
  if (photo.offline || photo.problem) card.append(element("small", { className: "away" }, photo.problem ?? OFFLINE));
  return card;
}

// The photos of the grid on show, in order.
export const photosOnShow = () => [...document.querySelectorAll("section:not([hidden]) .card")].flatMap((card) => card.photo ?? []);
