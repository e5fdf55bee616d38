"""Japan's time zone and eras."""

from datetime import timedelta, timezone

JAPAN = timezone(timedelta(hours=9))
ERA_YEAR_OFFSETS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
