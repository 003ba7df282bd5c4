import random
from datetime import UTC, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

import pytest

from meantime import ConfigError
from meantime.server import CallBack, Permission, Twilio
from tests.server.support import AUTH_TOKEN, PUBLIC
from tests.support.twilio import ACCOUNT, OURS, THEIRS

USUAL = {"number": THEIRS, "time_zone": "America/Chicago", "hours": ("09:00", "20:00")}


class Chicago(tzinfo):
    """Like pytz's zones, which give the city's offset of 1880 unless they made the datetime."""

    def __str__(self):
        return "America/Chicago"

    def utcoffset(self, moment):
        return -timedelta(hours=5, minutes=51)

    def dst(self, moment):
        return timedelta()


def permission(**options):
    return Permission(**USUAL | options)


@pytest.mark.parametrize(
    ("options", "now", "expected"),
    [
        ({}, "2027-01-04T15:00Z", "2027-01-04T15:00Z"),
        ({}, "2027-01-04T14:59Z", "2027-01-04T15:00Z"),
        ({}, "2027-01-05T01:57Z", "2027-01-05T01:57Z"),
        ({}, "2027-01-05T01:59Z", "2027-01-05T15:00Z"),
        ({"time_zone": Chicago()}, "2027-07-05T01:30Z", "2027-07-05T14:00Z"),
        # The clocks go forward that night.
        ({}, "2027-03-14T03:00Z", "2027-03-14T14:00Z"),
        ({"hours": ("2:00", "2:30"), "days": "sun"}, "2027-03-14T03:00Z", "2027-03-21T07:00Z"),
        ({"days": ["Monday", "tue"]}, "2027-01-06T18:00Z", "2027-01-11T15:00Z"),
        # It is Monday there, and Sunday at Greenwich.
        (
            {"time_zone": "Pacific/Auckland", "days": "mon"},
            "2027-01-03T21:00Z",
            "2027-01-03T21:00Z",
        ),
        ({"time_zone": "Asia/Kathmandu"}, "2027-01-04T00:00Z", "2027-01-04T03:15Z"),
        ({"time_zone": UTC, "hours": [time(0), "24:00"]}, "2027-01-04T23:50Z", "2027-01-04T23:50Z"),
    ],
)
def test_the_hours_are_those_where_the_caller_is(options, now, expected):
    earliest = permission(**options)._earliest(datetime.fromisoformat(now).timestamp())
    assert datetime.fromtimestamp(earliest, UTC) == datetime.fromisoformat(expected)


def test_no_moment_outside_the_hours_is_ever_chosen():
    chance = random.Random(20)
    zones = ["Australia/Lord_Howe", "America/Santiago", "Europe/London", "America/Havana"]
    for _ in range(2000):
        zone, opens, day = chance.choice(zones), chance.randrange(23), chance.randrange(7)
        closes, name = chance.randint(opens + 1, 24), f"{datetime(2027, 2, 1 + day, tzinfo=UTC):%a}"
        allowed = permission(time_zone=zone, hours=(f"{opens}:00", f"{closes}:00"), days=name)
        now = 1_800_000_000 + chance.uniform(0, 366 * 86_400)
        earliest = allowed._earliest(now)
        there = datetime.fromtimestamp(earliest, ZoneInfo(zone))
        assert (earliest >= now, there.weekday(), opens <= there.hour < closes) == (True, day, True)


def test_a_number_may_be_written_as_people_write_it():
    assert permission(number="+44 (0)20 7946-0018")._number == "+442079460018"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"number": "555 0107"}, "country code"),
        ({"number": "sip:ann@pbx.example"}, "country code"),
        ({"time_zone": "Chicago"}, "America/Chicago"),
        ({"time_zone": None}, "America/Chicago"),
        ({"time_zone": "America"}, "America/Chicago"),
        ({"hours": "9-17"}, "a pair"),
        ({"hours": (9, 17)}, '"09:00"'),
        ({"hours": ("9:00", "5:00")}, "end later"),
        ({"days": []}, "return None"),
        ({"days": ["weekdays"]}, "mon or Monday"),
        ({"given_at": datetime(2027, 1, 1)}, "with a time zone"),  # noqa: DTZ001
    ],
)
def test_a_permission_that_cannot_be_kept_to_says_why_and_hides_the_number(options, complaint):
    with pytest.raises(ConfigError, match=complaint) as raised:
        permission(**options)
    assert "0107" not in str(raised.value)


@pytest.mark.parametrize(
    ("call_back", "line", "complaint"),
    [
        ({"permission": THEIRS}, {}, "takes a function"),
        ({"name": " "}, {}, "who is calling"),
        ({"attempts": 0}, {}, "at least 1"),
        ({"attempts": 50}, {}, "at most 10"),
        ({"spacing": 2}, {}, "at least 60 seconds"),
        ({"within": timedelta(days=30)}, {}, "at most 6 days"),
        ({"within": 60}, {}, "over delay"),
        ({}, {"caller_id": None}, "needs caller_id"),
        ({}, {"account_sid": None}, "TWILIO_ACCOUNT_SID"),
        ({}, {"api_key": "secret"}, "a pair"),
        ({}, {"api_url": "http://api.example"}, "https://"),
        ({}, {"call_back": True}, "takes CallBack"),
    ],
)
def test_settings_that_cannot_work_say_why(call_back, line, complaint):
    def build():
        settings = CallBack(**{"permission": lambda ctx: None, "name": "Shop"} | call_back)
        usual = {"caller_id": OURS, "account_sid": ACCOUNT, "call_back": settings}
        Twilio(PUBLIC, auth_token=AUTH_TOKEN, **usual | line)

    with pytest.raises(ConfigError, match=complaint):
        build()
