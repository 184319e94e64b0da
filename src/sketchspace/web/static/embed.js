// <sketchspace-search>: a draw-to-search box for a storefront. docs/widget.md lists its options.

(() => {
  if (customElements.get("sketchspace-search")) return;
  const server = new URL(".", document.currentScript?.src ?? document.querySelector('script[src*="embed.js"]').src);
  const loading = import(new URL("static/widget/widget.js", server));

  // To the page, the keys come from a plain element, so its shortcuts would take them for their own.
  // Tab and Escape go on, since a dialog that holds the widget needs them.
  for (const type of ["keydown", "keypress", "keyup"]) {
    addEventListener(type, (event) => {
      const isOurs = event.composedPath().some((node) => node.localName === "sketchspace-search");
      if (isOurs && !["Tab", "Escape"].includes(event.key)) event.stopImmediatePropagation();
    }, { capture: true });
  }

  customElements.define("sketchspace-search", class extends HTMLElement {
    async connectedCallback() {
      if (this.shadowRoot) return;
      const root = this.attachShadow({ mode: "open" });
      const sheet = new CSSStyleSheet();
      // The width never follows the content, or the canvas would move under the pen as results arrive.
      sheet.replaceSync(":host { display: block; min-width: 0; max-width: 100%; container-type: inline-size; contain-intrinsic-inline-size: 900px; } :host([hidden]) { display: none; }");
      root.adoptedStyleSheets = [sheet];
      try {
        new (await loading).Widget(this, server);
      } catch (error) {
        root.textContent = this.getAttribute("text-unavailable") ?? "Search by drawing is not available.";
        console.error(`sketchspace: is ${location.origin} among the server's --allow-origin?`, error);
      }
    }
  });
})();
