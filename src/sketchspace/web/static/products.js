// A product's price, picture and link, for the page and the widget.

export function priceOf({ price, price_max: highest, currency }, { usualCurrency, locale, from = "from {price}" } = {}) {
  if (price === null) return "";
  const unit = currency ?? usualCurrency ?? "";
  const amount = /^[A-Z]{3}$/.test(unit)
    ? price.toLocaleString(locale, { style: "currency", currency: unit })
    : `${price.toLocaleString(locale, { minimumFractionDigits: 2 })} ${unit}`.trim();
  return highest > price ? from.split("{price}").join(amount) : amount;
}

// A card shows a product as the shop does, whichever of its photos matched.
export const pictureOf = ({ id, product }) => product?.picture ?? id;

// Anything but a web address, such as javascript:, is no link.
export function safeLink(link) {
  try {
    const url = new URL(link, document.baseURI);
    return link && ["http:", "https:"].includes(url.protocol) ? url.href : null;
  } catch {
    return null;
  }
}
