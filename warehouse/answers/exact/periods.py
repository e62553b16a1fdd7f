"""Reads "this week", "since March 3" or "in the last 10 days". Days begin at midnight UTC."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "sprint": 14, "month": 30}
_DAYS |= {"quarter": 91, "year": 365}
_COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "couple of": 2, "three": 3, "few": 3}
_COUNTS |= {"four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10, "twelve": 12}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTH = "|".join([*_MONTHS, "sept", *(month[:3] for month in _MONTHS)])
_UNIT, _COUNT = "|".join(_DAYS), "|".join([r"\d{1,4}", *_COUNTS])
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_PERIOD = rf"""(?xi) (?<!\S) (?:(?P<since>since|after)\ |(?:in|over|during|within|for|from|on)\ )?
    (?: (?P<vague>lately|recently|of\ late)
      | (?:the\ )?(?P<which>this|last|previous)\ (?P<calendar>week|month|year)(?<!the\ last\ week)
          (?<!the\ last\ month)(?<!the\ last\ year)
      | (?:(?:the|this|these)\ )?(?:last|past|this)\ (?:(?P<count>{_COUNT.replace(" ", "[ ]")})\ )?
          (?P<unit>{_UNIT})s?
      | (?P<back>{_COUNT.replace(" ", "[ ]")})\ (?P<back_unit>{_UNIT})s?\ ago
      | (?P<day>today|this\ morning|yesterday|(?:last\ )?(?:{"|".join(_WEEKDAYS)}))
      | (?P<iso>\d{{4}}-\d\d-\d\d)
      | (?<=[a-z]\ )(?<!what\ )(?<!who\ )(?<!which\ )(?:the\ )?
        (?P<date>(?:{_DAY}\ (?:of\ )?)?(?:{_MONTH})(?:\ {_DAY})?(?:,?\ \d{{4}})?)
    ) (?=[\s?!,]|\.?$)"""
_TELLTALES = frozenset(
    [*_WEEKDAYS, *_MONTH.split("|"), *_DAYS, *(f"{unit}s" for unit in _DAYS)]
) | {"lately", "recently", "late", "today", "morning", "yesterday"}

_LEADS = ("since", "after", "over", "during", "last", "past", "previous")
PERIOD_WORDS = _TELLTALES | {*_COUNTS, *_LEADS, "ago"}


class Period(NamedTuple):
    start: datetime | None  # None for "lately": the newest, however old.
    end: datetime | None = None

    def __str__(self) -> str:
        if not self.start:
            return "lately"
        first = f"{self.start:%Y-%m-%d}"
        if not self.end:
            return f"since {first}"
        last = f"{self.end - timedelta(seconds=1):%Y-%m-%d}"
        return f"on {first}" if first == last else f"from {first} to {last}"


def split_period(question: str, now: datetime) -> tuple[str, Period | None]:
    """The question without its period, and the period."""
    words = re.findall("[a-z]+", question.lower())
    if _TELLTALES.isdisjoint(words) and question.count("-") < 2:
        return question, None
    for match in re.finditer(_PERIOD, question):
        if match["date"] and match.start() == match.start("date"):
            continue  # Without "in" or "since", "may" is no month.
        try:
            period = _period({k: v.lower() for k, v in match.groupdict().items() if v}, now)
        except (ValueError, OverflowError):
            continue
        rest = f"{question[: match.start()]} {question[match.end() :]}"
        return rest, Period(period.start) if match["since"] else period
    return question, None


def _period(parts: dict[str, str], now: datetime) -> Period:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit := parts.get("unit") or parts.get("back_unit"):
        count = parts.get("count") or parts.get("back") or "1"
        return Period(now - timedelta(_DAYS[unit] * (_COUNTS.get(count) or int(count))))
    if unit := parts.get("calendar"):
        start = _start_of(unit, today)
        is_current = parts["which"] == "this"
        return Period(start) if is_current else Period(_start_of(unit, start - timedelta(1)), start)
    if day := parts.get("day", "").removeprefix("last "):
        back = int(day == "yesterday")
        if day in _WEEKDAYS:
            back = (today.weekday() - _WEEKDAYS.index(day)) % 7 or 7 * (day != parts["day"])
        return _whole_day(today - timedelta(back))
    if "iso" in parts:
        return _whole_day(datetime.fromisoformat(parts["iso"]).replace(tzinfo=UTC))
    return _dated(parts["date"], today) if "date" in parts else Period(None)


def _dated(text: str, today: datetime) -> Period:
    month = next(n for n, name in enumerate(_MONTHS, 1) if name[:3] in text)
    numbers = {len(each) == 4: int(each) for each in re.findall(r"\d+", text)}
    year, day = numbers.get(True), numbers.get(False)
    is_ahead = (month, day or 1) > (today.month, today.day)
    start = datetime(year or today.year - is_ahead, month, day or 1, tzinfo=UTC)
    return _whole_day(start) if day else Period(start, (start + timedelta(31)).replace(day=1))


def _whole_day(start: datetime) -> Period:
    return Period(start, start + timedelta(1))


def _start_of(unit: str, day: datetime) -> datetime:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1, month=1 if unit == "year" else day.month)
