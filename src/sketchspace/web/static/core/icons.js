// @ts-check
// Line icons, on a square of 24.

const THUMB = "M3 10h4v11H3zM7 10l4-7a2.5 2.5 0 0 1 2.5 3l-.8 3H19a2 2 0 0 1 2 2.4l-1.4 8A2 2 0 0 1 17.6 21H7";
const LENS = "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.3 15.3L21 21";
const CORNERS = "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5";

/** @type {Record<string, string>} */
const PATHS = {
  pen: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  shade: "M12 3c3.5 4.5 6 7.5 6 11a6 6 0 0 1-12 0c0-3.5 2.5-6.5 6-11zM9.5 14.5a2.5 2.5 0 0 0 2.5 2.5",
  eraser: "M8 20l-5-5L14 4l7 7l-9 9zM8 10l7 7M12 20h9",
  group: "M3 7V3h4M17 3h4v4M21 17v4h-4M7 21H3v-4M7 7h6v6H7zM13 11h4v6h-6v-4",
  undo: "M8 4L3 9l5 5M3 9h12a5.5 5.5 0 0 1 0 11h-4",
  redo: "M16 4l5 5l-5 5M21 9H9a5.5 5.5 0 0 0 0 11h4",
  flip: "M12 3v3M12 10v4M12 18v3M8.5 7v11H2.5zM15.5 7v11h6z",
  clear: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  upload: "M20 12v8H4V5h8M4 17l5-5l4 4l2-2l5 4M19 9V2M16 5l3-3l3 3",
  example: "M4 4h16v16H4zM8.5 8.5h.1M15.5 8.5h.1M12 12h.1M8.5 15.5h.1M15.5 15.5h.1",
  enlarge: "M14 4h6v6M20 4l-7 7M10 20H4v-6M4 20l7-7",
  search: LENS,
  zoom: `${LENS}M7.5 10.5h6M10.5 7.5v6`,
  boxes: CORNERS,
  similar: `${CORNERS}M9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0`,
  colour: "M12 3a9 9 0 0 0 0 18c3 0 .5-5 4-5h2c2 0 3-1.5 3-4a9 9 0 0 0-9-9zM7.5 12h.1M10 7.5h.1M15.5 8.5h.1",
  filters: "M4 7h16M7 12h10M10 17h4",
  boards: "M6 3h12v18l-6-5l-6 5z",
  folders: "M3 5h6l2 3h10v11H3z",
  teach: "M2 9l10-5l10 5l-10 5zM6 11v6c4 3 8 3 12 0v-6",
  numbers: "M5 20v-8M12 20V4M19 20V9",
  like: THUMB,
  unlike: THUMB,
  check: "M4 13l5 5L20 6",
  close: "M6 6l12 12M18 6L6 18",
  previous: "M15 5l-7 7l7 7",
  next: "M9 5l7 7l-7 7",
  download: "M12 4v11M7 11l5 5l5-5M4 20h16",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  stack: "M3 8h13v13H3zM8 4h12v12",
  offline: "M3 3l18 18M9 7h12v10M14 17H3V7h1M7 13h.1",
};

/** @param {string} name */
export function icon(name) {
  const [picture, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.setAttribute("class", `icon icon-${name}`);
  picture.ariaHidden = "true";
  path.setAttribute("d", PATHS[name]);
  picture.append(path);
  return picture;
}
