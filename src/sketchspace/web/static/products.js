// A product's price and link, for the page and the widget.

export function priceOf({ price, price_max: highest, currency }, usualCurrency = null) {
  if (price === null) return "";
  const unit = currency ?? usualCurrency ?? "";
  const amount = /^[A-Z]{3}$/.test(unit)
    ? price.toLocaleString(undefined, { style: "currency", currency: unit })
    : `${price.toLocaleString(undefined, { minimumFractionDigits: 2 })} ${unit}`.trim();
  return highest > price ? `from ${amount}` : amount;
}

// Anything but a web address, such as javascript:, is no link.
export function safeLink(link) {
  try {
    const url = new URL(link, document.baseURI);
    return link && ["http:", "https:"].includes(url.protocol) ? url.href : null;
  } catch {
    return null;
  }
}
