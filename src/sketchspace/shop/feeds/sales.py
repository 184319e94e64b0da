"""Sale dates as shops and spreadsheets write them, and the offers that a dated sale makes."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import pairwise
from math import inf

from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import Offer, Period, Sale
from sketchspace.shop.feeds.prices import Price, decimal_mark, price_of

_CLEAR: tuple[str, ...] = ("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d.%m.%y", "%d.%m.%Y")
_CLEAR += ("%d-%m-%Y", "%d-%m-%y", "%d-%b-%y", "%d-%b-%Y")
_MONTH_FIRST, _DAY_FIRST = ("%m/%d/%y", "%m/%d/%Y"), ("%d/%m/%y", "%d/%m/%Y")
_TIME = re.compile(r"(?i)\s(\d\d?):(\d\d)(?::(\d\d))?\s*([ap]m)?")
_FIRST_YEAR, _LAST_YEAR = 1971, 2999  # What every system's clock can hold.


def is_month_first(dates: Iterable[str]) -> bool | None:
    """What those of a feed's dates that can be read one way only agree on."""
    found = filter(None, (re.match(r"(\d\d?)/(\d\d?)/", date) for date in set(dates)))
    orders = {int(date[2]) > 12 for date in found if max(map(int, date.groups())) > 12}
    return orders.pop() if len(orders) == 1 else None


def read_sale(
    line: int, price: str, start: str, end: str, month_first: bool | None = None
) -> Sale | None:
    """The sale of a row, or None if it has no sale price.

    Raises InputError if a date cannot be read, or if a date such as 1/2/2030 has two readings
    that differ from now on.
    """
    if not price:
        return None
    readings = []
    orders = {True: [_MONTH_FIRST], False: [_DAY_FIRST], None: [_MONTH_FIRST, _DAY_FIRST]}
    for order in orders[month_first]:
        with suppress(ValueError):
            formats = (*order, *_CLEAR)
            readings.append(Sale(price, _moment(start, formats, 0), _moment(end, formats, 1)))
    now = time.time()
    if len({_still_to_come(sale, now) for sale in readings}) != 1:
        flaw = "may have the day or the month first" if readings else "cannot be read"
        dates = " and ".join(repr(date) for date in (start, end) if date)
        raise InputError(f"row {line}: the sale's {dates} {flaw}; write dates as 2030-12-31")
    return readings[0]


def periods(offers: Iterable[Offer]) -> list[Period]:
    """All of time, cut wherever a sale of these offers starts or ends."""
    sales = [offer.sale for offer in offers if offer.sale]
    cuts = {moment for sale in sales for moment in (sale.since, sale.until) if moment is not None}
    return list(pairwise([None, *sorted(cuts), None]))


def sale_price(offer: Offer, period: Period) -> str:
    """The offer's sale price as written, if it is on during one of `periods`; or else ''."""
    start, sale = period[0] or -inf, offer.sale
    return sale.price if sale and (sale.since or -inf) <= start < (sale.until or inf) else ""


class Prices:
    """Reads these offers' prices, each in the light of all the others."""

    def __init__(self, offers: Iterable[Offer]) -> None:
        texts = (text for o in offers for text in (o.price, o.sale.price if o.sale else ""))
        self._read = cache(partial(price_of, mark=decimal_mark(texts)))

    def read(self, line: int, text: str) -> Price | None:
        try:
            return self._read(text)
        except InputError as error:
            raise InputError(f"row {line}: {error}") from None

    def during(self, offer: Offer, period: Period) -> Price | None:
        """What a buyer pays. Feeds write 0 for no sale, and a sale never raises the price."""
        regular = self.read(offer.line, offer.price)
        sale = self.read(offer.line, sale_price(offer, period))
        if sale is None or not 0 < sale.amount < (regular.amount if regular else inf):
            return regular
        return Price(sale.amount, sale.currency or (regular.currency if regular else None))

    def priced(self, offer: Offer) -> list[Offer]:
        """The offer with its `payable`; or one each for before, during and after a dated sale."""
        if not (offer.price or offer.sale):
            return [offer]
        costs = {period: self.during(offer, period) for period in periods([offer])}
        if len(set(costs.values())) == 1:
            return [replace(offer, payable=costs.popitem()[1])]
        return [replace(offer, payable=c, since=p[0], until=p[1]) for p, c in costs.items()]


def _still_to_come(sale: Sale, now: float) -> tuple[float, float] | None:
    since, until = max(sale.since or now, now), sale.until or inf
    return (since, until) if since < until else None


def _moment(text: str, formats: tuple[str, ...], whole_days: int) -> float | None:
    """Where only the day is given, that day's start and `whole_days` more."""
    if not (text := text.strip()) or text.startswith("0000"):
        return None
    moment = _datetime(text, formats)
    if not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
        moment = datetime(min(max(moment.year, _FIRST_YEAR), _LAST_YEAR), 12, 31)
    return (moment + timedelta(days=0 if ":" in text else whole_days)).timestamp()


def _datetime(text: str, formats: tuple[str, ...]) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r" (\d:)", r" 0\1", text))
    date = re.split(r"[\s,]", text)[0].rstrip(".")
    if spaced := re.match(r"(?=.*\d{4})(\d+)\. (\d+)\. (\d+)", text):
        date = ".".join(spaced.groups())
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(date, form) + _time_of_day(text)
    raise ValueError(text)


def _time_of_day(text: str) -> timedelta:
    if not (found := _TIME.search(text)):
        return timedelta()
    hours, minutes, seconds = (int(number or 0) for number in found.groups()[:3])
    if found[4]:
        hours = hours % 12 + 12 * (found[4].lower() == "pm")
    return timedelta(hours=hours, minutes=minutes, seconds=seconds)
