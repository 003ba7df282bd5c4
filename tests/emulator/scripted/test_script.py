import re
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml

from meantime.emulator import Emulator, Quirks, Script, ScriptError

SAMPLE = """\
rules:
  - when: 'café (?P<n>\\d+)'
    say: |-
      Un moment,
      s'il vous plaît.
    call: order
    args: {n: "{n}"}
otherwise: Pardon?
"""
CALL = "rules:\n  - when: a\n    call: f\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "shop.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Script.load(path)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_script_reads_the_same_however_it_was_saved(load, encoding, newline):
    script = load(SAMPLE.replace("\n", newline).encode(encoding))
    [rule] = script.rules
    assert rule.when.search("Un CAFÉ 2")["n"] == "2"
    assert (rule.say, rule.call, rule.args) == (
        "Un moment,\ns'il vous plaît.",
        "order",
        {"n": "{n}"},
    )
    assert script.otherwise == "Pardon?"


@pytest.mark.parametrize("content", ["", "# Nothing yet.\n", "rules:\n", "rules: []"])
def test_a_script_may_have_no_rules(load, content):
    assert load(content) == Script()


def test_yaml_does_not_reinterpret_what_was_written(load):
    [rule] = load(
        "rules:\n- when: 1001\n  say: no\n  call: f\n"
        "  args: {at: 10:30, zip: 0123, day: 2027-01-31, country: NO,"
        " n: 2, ok: True, x: null, s: '2'}"
    ).rules
    assert (rule.when.pattern, rule.say) == ("1001", "no")
    assert rule.args == {
        "at": "10:30",
        "zip": "0123",
        "day": "2027-01-31",
        "country": "NO",
        "n": 2,
        "ok": True,
        "x": None,
        "s": "2",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- when: a", "line 1: expected 'name: value' pairs"),
        ("rules:\n  when: a", "line 2: rules: expected a list"),
        ("rules:\n\t- when: a", "line 2: not valid YAML"),
        (CALL.replace("when: ", "when:\xa0"), "no-break spaces"),
        ("rules:\n  - say: a", "line 2: rules[0]: a rule needs 'when'"),
        ("rules:\n  - when: a", "line 2: rules[0]: a rule needs 'say' or 'call'"),
        ("rules:\n  - when: (\n    say: a", "line 2: rules[0].when: not a regular expression"),
        ("rules:\n  - when: a\n    say: b\n    then: {}", "line 4: rules[0].then: has no use"),
        (
            'rules:\n  - when: "\\bhi"\n    say: a',
            "line 2: rules[0].when: holds a control character",
        ),
        (CALL + "    arg: {}", "line 4: rules[0].arg: unknown field; expected when, say"),
        (CALL + "    call: g", "line 4: rules[0].call: appears twice"),
        (CALL + "    say:", "line 4: rules[0].say: is empty"),
        (CALL + "    say: {name}", "line 4: rules[0].say: expected text; quote it"),
        (CALL + "    say: Hi {name}", "line 4: rules[0].say: {name} is not a named group"),
        (CALL + "    args:\n      id: {id}", 'line 5: rules[0].args.id: put quotes around "{id}"'),
        (CALL + "    meanwhile: Hi {n}", "line 4: rules[0].meanwhile: {n} is not a named group"),
        ("rules:\n- when: a\n  say: b\n  meanwhile: c", "line 4: rules[0].meanwhile: has no use"),
        ("quirks: [a]", "line 1: quirks: expected 'name: value' pairs"),
        ("quirks:\n  handle: once", "line 2: quirks.handle: unknown field"),
        ("quirks:\n  handles: no", "line 2: quirks.handles: expected each_turn, once, never"),
        ("quirks:\n  usage_snapshots: 1", "line 2: quirks.usage_snapshots: expected true or false"),
        ("quirks:\n  empty_replies: 1.5", "line 2: quirks.empty_replies: expected a whole number"),
        ("quirks:\n  pong_delay: null", "line 2: quirks.pong_delay: expected a number"),
        ("quirks:\n  connection_seconds: 9s", "quirks.connection_seconds: expected a number or"),
        ("quirks:\n  pong_delay: -1", "line 2: quirks.pong_delay: must be zero or more"),
        (CALL + "    args: &a {x: *a}", "nested too deeply"),
        (SAMPLE.encode("cp1252"), "save the file as UTF-8"),
        pytest.param("#" * 2_000_000, "at most", id="huge"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, content, message):
    with pytest.raises(ScriptError, match=r"shop\.yaml") as error:
        load(content)
    assert message in str(error.value)


def test_a_scripts_quirks_apply_unless_others_are_given(load):
    script = load(
        "quirks:\n  resume: mute\n  idle_close_seconds: null\n  connection_seconds: 90\n"
        "  speaks_after_result: False\n"
    )
    assert Emulator(script).quirks == Quirks(
        resume="mute", idle_close_seconds=None, connection_seconds=90, speaks_after_result=False
    )
    assert Emulator(script, quirks=Quirks()).quirks == Quirks()


def test_every_quirk_can_be_written_in_a_script(load):
    quirks = Quirks(empty_reply_reason="BLOCKLIST")
    assert load(yaml.safe_dump({"quirks": asdict(quirks)})).quirks == quirks


def test_a_missing_file_is_a_script_error(tmp_path):
    with pytest.raises(ScriptError, match=r"gone\.yaml: No such file"):
        Script.load(tmp_path / "gone.yaml")


def test_the_manuals_example_loads(load):
    manual = (Path(__file__).parents[3] / "docs/reference/emulator.md").read_text(encoding="utf-8")
    example, quirks = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert load(example).rules[0].meanwhile
    assert load(quirks).quirks != Quirks()
    assert load(example).rules[0].when.search("Where is order 1001?")["order_id"] == "1001"
