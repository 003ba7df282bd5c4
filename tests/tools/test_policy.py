from contextlib import chdir

import pytest

from meantime import Agent, Approval, Caller, ConfigError, Confirm, Limits, Risk, tool
from meantime.tools.toolbox import Toolbox

ANY_WAY = {"speech", "keypad", "tap"}
READ = """\
name: get_refund_status
mode: non_blocking
timeout_ms: 5000
retry: 1
idempotent: true
risk: read
requires_confirmation: false
"""
WRITE = """\
name: create_refund
mode: blocking
timeout_ms: 10000
retry: 0
idempotent: true
risk: financial
requires_confirmation: true
"""


def make(risk, name="example", **options):
    @tool(risk, name=name, **options)
    async def example(order_id: str, amount: int): ...

    return example


def policy_of(risk, **options):
    return Toolbox.of([make(risk, **options)]).get("example").policy


@pytest.fixture
def load(tmp_path):
    def load(text, *tools):
        path = tmp_path / "policy.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        tools = tools or [
            make(Risk.READ_FAST, "get_refund_status"),
            make(Risk.WRITE_LOW_RISK, "create_refund"),
        ]
        return {tool.name: tool.policy for tool in Toolbox.of(tools).with_policy(path)}

    return load


@pytest.mark.parametrize(
    ("risk", "expected"),
    [
        (Risk.READ_FAST, (False, 2, 1, set(), None, "cut")),
        (Risk.READ_SLOW, (False, 10, 1, set(), None, "cut")),
        (Risk.WRITE_LOW_RISK, (False, 10, 0, ANY_WAY, None, "cut")),
        (Risk.WRITE_HIGH_RISK, (True, 10, 0, ANY_WAY, None, "hold")),
        (Risk.FINANCIAL, (True, 10, 0, {"keypad", "tap"}, None, "hold")),
        (Risk.PRODUCTION, (True, 30, 0, ANY_WAY, Approval(2), "hold")),
    ],
)
def test_risk_sets_the_defaults(risk, expected):
    p = policy_of(risk)
    assert (p.blocking, p.timeout, p.retries, p.confirm_by, p.approval, p.guard) == expected


def test_every_default_can_be_overridden():
    p = policy_of(Risk.PRODUCTION, blocking=False, timeout=3, confirm=False, approval=False)
    assert (p.blocking, p.timeout, p.confirm_by, p.approval) == (False, 3, set(), None)
    assert policy_of(Risk.FINANCIAL, confirm=Confirm(by="speech")).confirm_by == ANY_WAY
    assert policy_of(Risk.FINANCIAL, confirm="Pay {amount}?").confirm_by == {"keypad", "tap"}


@pytest.mark.parametrize(
    ("risk", "options", "complaint"),
    [
        (Risk.READ_FAST, {"timeout": 0}, "timeout must be a positive"),
        (Risk.READ_FAST, {"timeout": float("inf")}, "timeout must be a positive"),
        (Risk.READ_FAST, {"retries": -1}, "retries must be"),
        (Risk.READ_FAST, {"concurrency": 0}, "concurrency must be"),
        (Risk.READ_FAST, {"anonymous": "no"}, "True or False"),
        (Risk.READ_FAST, {"roles": []}, "roles is empty"),
        (Risk.READ_FAST, {"allow": True}, "allow must be a function"),
        (Risk.READ_FAST, {"scheduling": "INTERRUPTED"}, "one of when_idle"),
        (Risk.READ_FAST, {"scheduling": "silent", "blocking": True}, "no effect"),
        (Risk.READ_FAST, {"confirm": "Sure?"}, "confirm is for writes"),
        (Risk.READ_FAST, {"expose": "status,eta"}, "dotted paths"),
        (Risk.FINANCIAL, {"retries": 1}, "could do it twice"),
        (Risk.FINANCIAL, {"latest_wins": True}, "never goes stale"),
        (Risk.FINANCIAL, {"confirm": "Pay {ammount}?"}, "Did you mean amount"),
        (Risk.FINANCIAL, {"identity": ["order"]}, "Did you mean order_id"),
        (Risk.FINANCIAL, {"approval": 2}, r"Approval\(...\)"),
    ],
)
def test_a_mistaken_option_fails_at_definition(risk, options, complaint):
    with pytest.raises(ConfigError, match=f"Tool example: .*{complaint}"):
        make(risk, **options)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Limits(max_parallel_tools=0),
        lambda: Caller(7),
        lambda: Caller(""),
        lambda: Approval(0),
        lambda: Confirm(by="nod"),
        lambda: Agent(None),
    ],
)
def test_other_mistaken_settings_fail_where_they_are_made(build):
    with pytest.raises(ConfigError):
        build()


def test_a_file_of_one_read_entry_loads(load):
    p = load(READ)["get_refund_status"]
    assert (p.risk, p.blocking, p.timeout, p.retries) == (Risk.READ_SLOW, False, 5, 1)


def test_a_file_of_one_write_entry_loads_and_takes_the_new_risks_defaults(load):
    p = load(WRITE)["create_refund"]
    assert (p.risk, p.blocking, p.timeout, p.idempotent) == (Risk.FINANCIAL, True, 10, True)
    assert (p.confirm_by, p.guard) == ({"keypad", "tap"}, "hold")


def test_the_file_keeps_what_it_does_not_mention(load):
    refund = make(Risk.FINANCIAL, "create_refund", confirm="Pay {amount}?", roles="staff")
    p = load(WRITE, refund)["create_refund"]
    assert (p.read_back.pick("en").text, p.roles) == ("Pay {amount}?", {"staff"})


def listed(*entries):
    return "".join("- " + entry.strip().replace("\n", "\n  ") + "\n" for entry in entries)


def by_name(*entries):
    named = (entry.removeprefix("name: ").replace("\n", ":\n", 1).strip() for entry in entries)
    return "tools:\n" + "".join("  " + entry.replace("\n", "\n    ") + "\n" for entry in named)


BOTH = f"{READ}---\n{WRITE}"


@pytest.mark.parametrize(
    "text",
    [
        listed(READ, WRITE),
        "tools:\n" + listed(READ, WRITE),
        by_name(READ, WRITE),
        f"# Café policy\n---\n{BOTH}---\n",
        BOTH.replace("\n", "\r\n").encode("utf-8-sig"),
        BOTH.encode("utf-16"),
        BOTH.replace("retry: 0", "retry:"),
        BOTH.replace("non_blocking", "Non-Blocking").replace("financial", "FINANCIAL"),
        BOTH.replace("true", "Yes").replace("false", "no").replace("5000", '"5000"'),
        BOTH.replace("mode", "Mode").replace("5000", "05000"),
        by_name(READ, WRITE).replace(" ", "\N{NO-BREAK SPACE}"),
    ],
    ids=range(11),
)
def test_files_as_people_save_them_give_the_same_policy(load, text):
    assert load(text) == load(BOTH)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (READ + WRITE, "line 8: name appears twice. Separate tools"),
        (READ.replace("timeout_ms", "timeout"), "line 3: unknown setting 'timeout'. Did you mean"),
        (READ.replace("5000", "5s"), "line 3: timeout_ms cannot be '5s'"),
        (READ.replace("5000", "5,000"), "line 3: timeout_ms cannot be '5,000'"),
        (READ.replace("risk: read", "risk: write"), "line 6: risk cannot be 'write'"),
        (READ.replace("get_refund", "get_refnd"), "Did you mean get_refund_status"),
        (f"{READ}---\n{READ}", "line 9: get_refund_status is listed twice"),
        (READ.replace("5000", "5.000"), "line 3: timeout_ms cannot be '5.000'"),
        ("name: create_refund\nrisk: read", "cannot make a write a read"),
        ("retry: 1", "line 1: this entry needs the tool's name"),
        ("name: create_refund\nretry: 2", "tool create_refund: retrying this write"),
        ("name: [unclosed", "line 1: not valid YAML"),
        ("just words", "expected a tool's settings"),
        ("# caf\xe9\n".encode("cp1252") + READ.encode(), "Save it as UTF-8"),
        ("[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "at most 1,000,000 bytes"),
    ],
    ids=range(16),
)
def test_a_wrong_file_names_the_line_and_the_cause(load, text, complaint):
    with pytest.raises(ConfigError, match=f"policy.yaml.*{complaint}"):
        load(text)


async def test_the_file_is_read_when_the_agent_starts_and_not_when_it_is_built(tmp_path):
    agent = Agent("Help.", policy="missing.yaml")
    with chdir(tmp_path), pytest.raises(ConfigError) as refusal:
        await agent.__aenter__()
    assert f"Cannot read the policy file {tmp_path / 'missing.yaml'}" in str(refusal.value)
