// Sizes are in pixels and all that is inherited is reset, so the page's own styles stay outside.
// Every text stands on the widget's own background, since the page's may be of any colour.

export const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  [hidden] { display: none !important; }
  .box { all: initial; display: flex; flex-wrap: wrap; align-items: flex-start; gap: 16px;
    font: 15px/1.4 var(--sketchspace-font, system-ui, sans-serif); color: var(--sketchspace-text, #1b2130);
    --accent: var(--sketchspace-accent, #2f5fd0); --radius: var(--sketchspace-radius, 10px); }
  .box * { box-sizing: border-box; }
  .desk { display: grid; flex: 1 1 220px; gap: 8px; max-width: 320px; }
  .found { flex: 4 1 280px; min-width: 0; }
  canvas, .card, button, input, p { border-radius: var(--radius); background: var(--sketchspace-background, #fff); color: inherit; font: inherit; }
  canvas, .card, button, input { border: 1px solid var(--sketchspace-line, #d9dde6); }
  canvas { width: 100%; aspect-ratio: 1; contain: size; cursor: crosshair; touch-action: none; }
  button, input { min-height: 40px; padding: 6px 12px; font-size: 16px; }
  input { width: 100%; min-width: 0; }
  button:enabled { cursor: pointer; }
  button:disabled, button[aria-busy="true"] { color: color-mix(in srgb, currentColor 45%, transparent); }
  .tools, .words { display: flex; flex-wrap: wrap; gap: 8px; }
  .tools > * { flex: 1 1 auto; }
  p { width: fit-content; margin: 0 0 8px; padding: 2px 8px; }
  p:empty { padding: 0; }
  .asked { display: flex; flex-wrap: wrap; gap: 6px; margin-bottom: 8px; }
  .asked:empty { display: none; }
  .asked button { display: flex; align-items: center; gap: 6px; padding: 3px 8px; }
  .asked img { width: 44px; }
  .cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(130px, 1fr)); gap: 10px; margin-bottom: 10px; }
  .told { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 8px; }
  .told:has(button:not([hidden])) { position: sticky; z-index: 1; top: 0; margin-bottom: 8px; }
  .cards.stale { opacity: .3; filter: grayscale(1); }
  .cards[aria-busy="true"] { opacity: .5; transition: opacity .15s .2s; pointer-events: none; }
  /* A card takes no tap that was meant for what stood there a moment ago. */
  .item { display: grid; grid-template: 1fr auto / 1fr 1fr; gap: 0 4px; animation: arriving .5s; }
  @keyframes arriving { from, to { pointer-events: none; } }
  .item button { display: grid; place-items: center; min-height: 36px; margin-top: 4px; padding: 0; }
  .card { grid-column: 1 / -1; display: grid; align-content: start; gap: 2px; padding: 6px; text-decoration: none; overflow-wrap: anywhere; }
  .card > *, p { unicode-bidi: plaintext; }
  @media (hover: hover) { .card[href]:hover, button:enabled:hover { border-color: var(--accent); } }
  :focus-visible { outline: 2px solid var(--accent); }
  img { width: 100%; aspect-ratio: 1; object-fit: contain; background: #fff; }
  svg { width: 18px; height: 18px; fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round; }
  .icon-unlike { rotate: 180deg; }
  strong { color: var(--accent); }
  @container (max-width: 515px) {
    .box { gap: 8px; }
    .desk { grid-template-columns: min(68cqw, 36svh) minmax(0, 1fr); flex-basis: 100%; max-width: none; }
    .tools { flex-flow: column; }
    .tools > * { flex: none; padding-inline: 2px; font-size: 14px; overflow-wrap: anywhere; }
    .words { grid-column: 1 / -1; flex-wrap: nowrap; }
    .cards { grid-template-columns: repeat(auto-fill, minmax(100px, 1fr)); }
  }
  @media (max-height: 480px) { .desk { max-width: max(160px, 60svh); } }`);
