// Ties a tab's clicks to its searches, for a server that counts them. For any other it does nothing.

import { recall, remember } from "./memory.js";
import { pictureOf } from "./products.js";

export class Visit {
  id = ""; // It goes with every search.
  #key;
  #server;

  constructor(name, server = "") {
    [this.#key, this.#server] = [`visit ${name}`, server];
  }

  // Takes the server's info. The id is kept, so that coming back from a product is no new search.
  follow({ analytics }) {
    this.id = analytics ? this.id || recall(this.#key, "") || crypto.getRandomValues(new Uint32Array(4)).join("-") : "";
    if (this.id) remember(this.#key, this.id);
  }

  opened(hit, rank) {
    const query = new URLSearchParams({ visit: this.id, photo: pictureOf(hit), rank });
    // The page is about to be left, and a click that is not counted must not trouble the shopper.
    if (this.id) fetch(`${this.#server}api/clicks?${query}`, { method: "POST", keepalive: true }).catch(() => {});
  }
}
