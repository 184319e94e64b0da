"""What a Magento bundle costs, which its own row does not say."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sketchspace.common.names import as_number
from sketchspace.shop.feeds.items import Fields, Offer
from sketchspace.shop.feeds.prices import Price, Prices
from sketchspace.shop.feeds.sales import periods, price_in, sale_price


def bundle_offers(
    own: Offer,
    parts: Sequence[Fields],
    is_dynamic: bool,
    online: Mapping[str, Offer],
    prices: Prices,
) -> list[Offer]:
    """The cheapest and the dearest choice, in each period between its own and its parts' sales.

    `own` is the bundle's row, whose sale price is the percentage left to pay. `online` has the
    offer of each SKU that is on sale.
    """
    base = None if is_dynamic else prices.payable(own.line, own.price)
    members = [online[sku] for part in parts for sku in part.get("sku", ()) if sku in online]
    offers = []
    for period in periods([own] if base else [own, *members]):
        costs = {m.id: cost for m in members if (cost := price_in(m, period, prices))}
        percent = prices.payable(own.line, sale_price(own, period))
        share = percent.amount / 100 if percent and 0 < percent.amount < 100 else 1
        currency = next((price.currency for price in (base, *costs.values()) if price), None)
        known = {sku: cost.amount for sku, cost in costs.items()}
        amounts = _price_range(base.amount if base else None, parts, known)
        unpriced = replace(own, price="", sale=None, since=period[0], until=period[1])
        choices = [replace(unpriced, payable=Price(round(a * share, 2), currency)) for a in amounts]
        offers += choices or [unpriced]
    return offers


def _price_range(
    base: float | None, parts: Sequence[Fields], prices: Mapping[str, float]
) -> list[float]:
    """Its lowest and highest price, or none if they are unknown.

    Without a fixed `base`, each part costs what `prices` gives for its SKU. One that `prices`
    lacks is then not on sale.
    """
    costs: dict[tuple[str, str, bool], list[float]] = defaultdict(list)
    for fields in parts:
        part = {name: values[0] for name, values in fields.items() if values}
        choice = costs[part.get("name", ""), part.get("type", ""), part.get("required") == "1"]
        if base is None:
            cost = prices.get(part.get("sku", ""))
        else:
            cost = as_number(part.get("price", "0"))
            cost *= base / 100 if part.get("price_type") == "percent" else 1
        if cost is not None:
            choice.append(cost * (as_number(part.get("default_qty", "1")) or 1))
    required = [choice for (_, _, is_required), choice in costs.items() if is_required]
    every = [cost for choice in costs.values() for cost in choice]
    if not all(required) or any(cost != cost for cost in every) or (base is None and not every):
        return []
    # Where nothing is required, a bundle without a price of its own still needs one part.
    lowest = sum(map(min, required)) if required or base is not None else min(every)
    highest = sum(
        sum(choice) if kind in ("checkbox", "multi") else max(choice, default=0)
        for (_, kind, _), choice in costs.items()
    )
    return sorted({(base or 0) + lowest, (base or 0) + highest})
