// <sketchspace-search>: a draw-to-search box for a storefront. docs/shop.md lists its options.

(() => {
  if (customElements.get("sketchspace-search")) return;
  const server = new URL(".", document.currentScript?.src ?? document.querySelector('script[src*="embed.js"]').src);

  // Sizes are in pixels and all that is inherited is reset, so the page's own styles stay outside.
  // The width never follows the content, or the canvas would move under the pen as results arrive.
  const STYLE = `
    :host { display: block; min-width: 0; max-width: 100%; container-type: inline-size; contain-intrinsic-inline-size: 900px; }
    [hidden] { display: none !important; }
    .box { all: initial; display: flex; flex-wrap: wrap; align-items: flex-start; gap: 16px; direction: ltr;
      font: 15px/1.4 var(--sketchspace-font, system-ui, sans-serif); color: var(--sketchspace-text, #1b2130);
      --accent: var(--sketchspace-accent, #2f5fd0); --radius: var(--sketchspace-radius, 10px); }
    .box * { box-sizing: border-box; }
    .desk { display: grid; flex: 1 1 220px; gap: 8px; max-width: 320px; }
    .found { flex: 4 1 280px; min-width: 0; }
    canvas, .card, button, input { border: 1px solid var(--sketchspace-line, #d9dde6); border-radius: var(--radius);
      background: var(--sketchspace-background, #fff); color: inherit; font: inherit; }
    canvas { width: 100%; aspect-ratio: 1; contain: size; cursor: crosshair; touch-action: none; }
    button, input { min-height: 40px; padding: 6px 12px; font-size: 16px; }
    input { width: 100%; }
    button:enabled { cursor: pointer; }
    button:disabled { opacity: .45; }
    .tools { display: grid; grid-template-columns: 1fr 1fr; gap: 8px; }
    p { margin: 0 0 8px; }
    .cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(130px, 1fr)); gap: 10px; margin-bottom: 10px; }
    .cards[aria-busy="true"] { opacity: .5; transition: opacity .15s .2s; }
    .card { display: grid; align-content: start; gap: 2px; padding: 6px; text-decoration: none; overflow-wrap: anywhere; }
    .card[href]:hover, button:enabled:hover { border-color: var(--accent); }
    :focus-visible { outline: 2px solid var(--accent); }
    img { width: 100%; aspect-ratio: 1; object-fit: contain; background: #fff; }
    strong { color: var(--accent); }
    @container (max-width: 515px) {
      .box { gap: 8px; }
      .desk { grid-template-columns: min(68cqw, 36svh) minmax(0, 1fr); flex-basis: 100%; max-width: none; }
      .tools { grid-template-columns: 1fr; align-content: start; }
      input { grid-column: 1 / -1; }
      .cards { grid-template-columns: repeat(auto-fill, minmax(100px, 1fr)); }
    }
    @media (max-height: 480px) { .desk { max-width: max(160px, 60svh); } }`;

  const loading = Promise.all(["pad", "dom", "products", "memory"].map((name) => import(new URL(`static/${name}.js`, server))))
    .then((modules) => Object.assign({}, ...modules));

  customElements.define("sketchspace-search", class extends HTMLElement {
    static observedAttributes = ["where", "k"];
    #search = null;

    attributeChangedCallback() { this.#search?.(); }

    async connectedCallback() {
      if (this.shadowRoot) return;
      const root = this.attachShadow({ mode: "open" });
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLE);
      root.adoptedStyleSheets = [sheet];
      try {
        this.#build(root, await loading);
      } catch (error) {
        root.textContent = "Search by drawing is not available.";
        console.error(`sketchspace: is ${location.origin} among the server's --allow-origin?`, error);
      }
    }

    #build(root, { Pad, asQuickDraw, element, priceOf, safeLink, recall, remember }) {
      const part = (tag, name, properties = {}, ...children) => element(tag, { part: name, ...properties }, ...children);
      const canvas = part("canvas", "canvas", { role: "img", ariaLabel: "Draw what you are looking for" });
      const words = part("input", "words", { type: "search", placeholder: "Add words", ariaLabel: "Words", hidden: true });
      const [undo, clear, more, retry] = ["Undo", "Clear", "More", "Try again"].map((name) => part("button", "button", {}, name));
      const status = part("p", "status", { role: "status" });
      const cards = part("div", "results", { className: "cards" });
      const desk = element("div", { className: "desk" }, canvas, element("div", { className: "tools" }, undo, clear), words);
      root.append(element("div", { className: "box" }, desk, element("div", { className: "found" }, status, cards, more, retry)));
      const pad = new Pad(canvas);
      let info, asking, typing;

      // A shopper opens a product and comes back.
      const key = `widget ${this.id || [...document.querySelectorAll(this.localName)].indexOf(this)}`;
      const kept = recall(key, { strokes: [], text: "" });
      if (kept.strokes.length) pad.set({ strokes: kept.strokes, file: null });
      words.value = kept.text;

      const ask = async (route, options) => {
        const response = await fetch(new URL(route, server), { ...options, signal: AbortSignal.any([options.signal, AbortSignal.timeout(15_000)]) });
        const body = await response.json();
        if (!response.ok) throw Object.assign(new Error(body.detail), { told: true });
        return body;
      };

      const card = ({ id, path, product }) => {
        const link = safeLink(product?.link);
        const picture = part("img", "picture", { src: new URL(`api/photos/${id}?size=320`, server), alt: "" });
        const price = part("strong", "price", {}, product ? priceOf(product, this.getAttribute("currency")) : "");
        const title = part("span", "title", {}, product?.title ?? path.split("/").pop());
        const soldOut = product?.availability === "out_of_stock" ? [part("small", "stock", {}, "Sold out")] : [];
        return part(link ? "a" : "div", "card", { className: "card", ...(link && { href: link }) }, picture, title, price, ...soldOut);
      };

      const search = async (offset = 0) => {
        asking?.abort();
        const { signal } = (asking = new AbortController());
        const k = Math.min(100, Number(this.getAttribute("k")) || 12);
        const isAsked = !pad.isBlank || words.value.trim() !== "";
        remember(key, { strokes: pad.sketch.strokes, text: words.value });
        undo.disabled = !pad.canUndo;
        clear.disabled = pad.isBlank;
        more.hidden = retry.hidden = true;
        cards.ariaBusy = true;
        try {
          info ??= await ask("api/info", { signal });
          words.hidden = !info.products && !info.spaces.includes("words");
          const query = new URLSearchParams({ k, offset, text: words.value });
          const conditions = [...(info.products ? ["product"] : []), ...(this.getAttribute("where") ?? "").split(";")];
          for (const condition of conditions) query.append("where", condition);
          const body = JSON.stringify({ strokes: asQuickDraw(pad.sketch.strokes) });
          const options = { method: "POST", headers: { "content-type": "application/json" }, body, signal };
          const { results } = isAsked ? await ask(`api/search?${query}`, options) : { results: [] };
          if (!offset) cards.replaceChildren();
          cards.append(...results.map(card));
          more.hidden = results.length < k;
          const outcome = cards.childElementCount ? "Best matches first." : "Nothing matches.";
          status.textContent = isAsked ? outcome : this.getAttribute("hint") ?? "Draw what you are looking for.";
          this.dispatchEvent(new CustomEvent("results", { detail: results }));
        } catch (error) {
          if (signal.aborted) return;
          status.textContent = error.told ? error.message : "The search cannot be reached.";
          retry.hidden = false;
        }
        cards.ariaBusy = false;
      };

      this.#search = retry.onclick = () => search();
      pad.addEventListener("change", this.#search);
      undo.onclick = () => pad.undo();
      clear.onclick = () => pad.clear();
      more.onclick = () => search(cards.childElementCount);
      words.oninput = () => {
        clearTimeout(typing);
        typing = setTimeout(this.#search, 350);
      };
      search();
    }
  });
})();
