"""Whether a sale is on today, from dates as shops and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sketchspace.errors import InputError

_CLEAR: tuple[str, ...] = ("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d.%m.%y", "%d.%m.%Y")
_CLEAR += ("%d-%m-%Y", "%d-%m-%y", "%d-%b-%y", "%d-%b-%Y")
_MONTH_FIRST, _DAY_FIRST = ("%m/%d/%y", "%m/%d/%Y"), ("%d/%m/%y", "%d/%m/%Y")


def is_month_first(dates: Iterable[str]) -> bool | None:
    """What those of a feed's dates that can be read one way only agree on."""
    found = filter(None, (re.match(r"(\d\d?)/(\d\d?)/", date) for date in set(dates)))
    orders = {int(date[2]) > 12 for date in found if max(map(int, date.groups())) > 12}
    return orders.pop() if len(orders) == 1 else None


def current_sale(
    line: int, price: str, start: str, end: str, month_first: bool | None = None
) -> str:
    """The sale price if its dates hold. 1/2/2030 is refused only if the two readings disagree."""
    if not price:
        return ""
    verdicts = []
    orders = {True: [_MONTH_FIRST], False: [_DAY_FIRST], None: [_MONTH_FIRST, _DAY_FIRST]}
    for formats in orders[month_first]:
        with suppress(ValueError, OverflowError):
            verdicts.append(_holds(start, end, (*formats, *_CLEAR)))
    if len(set(verdicts)) != 1:
        flaw = "may have the day or the month first" if verdicts else "cannot be read"
        dates = " and ".join(repr(date) for date in (start, end) if date)
        raise InputError(f"row {line}: the sale's {dates} {flaw}; write dates as 2030-12-31")
    return price if verdicts[0] else ""


def _holds(start: str, end: str, formats: tuple[str, ...]) -> bool:
    now = datetime.now(UTC)
    first, last = _moment(start, formats, 0), _moment(end, formats, 1)
    return (first is None or first <= now) and (last is None or now < last)


def _moment(text: str, formats: tuple[str, ...], whole_days: int) -> datetime | None:
    """Where only the day is read, that day's start and `whole_days` more."""
    if not (text := text.strip()) or text.startswith("0000"):
        return None
    with suppress(ValueError):
        moment = datetime.fromisoformat(re.sub(r" (\d:)", r" 0\1", text))
        return moment.astimezone() + timedelta(days=0 if ":" in text else whole_days)
    if spaced := re.match(r"(?=.*\d{4})(\d+)\. (\d+)\. (\d+)", text):
        text = ".".join(spaced.groups())
    for form in formats:
        with suppress(ValueError):
            day = datetime.strptime(re.split(r"[\s,]", text)[0].rstrip("."), form)
            return day.astimezone() + timedelta(days=whole_days)
    raise ValueError(text)
