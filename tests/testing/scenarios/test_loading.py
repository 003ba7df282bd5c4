"""Scenario files, as people save them and get them wrong."""

import json
import re
import unicodedata
from pathlib import Path

import jsonschema
import pytest
import yaml

from meantime import ConfigError, testing
from meantime.testing.scenarios import loading
from meantime.testing.scenarios.format import json_schema
from tests.testing.support import DEMO, LOOKUP, SHOP, scenario

PUBLISHED = Path(__file__).parents[3] / "docs" / "scenario.schema.json"
ACCENTS = "  - caller: Hola.\n  - model: Está en el almacén, señor.\n"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "  \n\n").encode(),
        lambda text: f"---\n# A greeting\n{text.rstrip()}  # the end".encode(),
    ],
    ids=["bom", "utf-16", "crlf", "blanks", "comments"],
)
def test_a_file_saved_another_way_is_the_same_scenario(save):
    path = scenario(ACCENTS)
    clean = loading.load(path).scenario
    path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert loading.load(path).scenario == clean


def test_what_is_heard_matches_in_any_case_and_spelling_of_accents():
    words = unicodedata.normalize("NFD", "ESTÁ  en el almacén")
    testing.run(scenario(ACCENTS, f"expect: {{heard: [{words}]}}")).check()


def test_text_that_looks_like_something_else_stays_as_it_was_typed():
    words = ["No", "yes", "10:30", "0107", "20.50", "2027-01-03", "1001"]
    path = scenario("".join(f"  - caller: {each}\n" for each in words))
    assert [step.caller for step in loading.load(path).scenario.steps] == words


def test_arguments_keep_the_types_of_json():
    path = scenario("  - {call: a, after: 0.5, args: {b: 2.5, c: 0107, d: no, e: True, f: ~}}\n")
    [step] = loading.load(path).scenario.steps
    assert (step.after, step.args) == (
        0.5,
        {"b": 2.5, "c": "0107", "d": "no", "e": True, "f": None},
    )


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("  - Caller: Hi.\n", "line 6: steps[1].Caller: unknown field; did you mean caller?"),
        ("  - caller: Hi.\n    model: Hi.\n", "line 6: steps[1]: caller and model are separate"),
        ("  - caller: Hi.\n    caller: Ho.\n", "line 7: steps[1].caller: appears twice"),
        ("  - caller: Order #1001?\n", "line 6: steps[1].caller: YAML takes # for a comment"),
        ("  - tap: twice\n", "line 6: steps[1].tap: expected 'confirm' or 'decline'"),
        ("  - press: #\n", "line 6: steps[1]: press has no value"),
        ("  - press: one\n", "line 6: steps[1].press: expected keys"),
        ("  - pause: 2 s\n", "line 6: steps[1].pause: expected a valid number"),
        ("  - pause: .nan\n", "line 6: steps[1].pause: expected a valid number"),
        ("  - Hello.\n", "line 6: steps[1]: expected 'name: value' pairs"),
        ("  - model: Note: hi\n", "line 6: not valid YAML"),
        ("  - model: {result.a} it is\n", "quote the whole of any text that starts with a brace"),
        ("\t- caller: Hi.\n", "use spaces in place of tabs"),
        ("  - {call: a, args: {<<: {b: 1}}}\n", "line 6: steps[1].args.<<: merge keys"),
        ("  - call: find_ordre\n", "line 6: steps[1].call: there is no tool find_ordre"),
        (LOOKUP + "heard: [Hi]\n", "line 10: heard: does not belong here"),
        (LOOKUP + "expect:\n  heard: Hi\n", "line 11: expect.heard: expected a list"),
        (
            LOOKUP + "expect:\n  outcomes:\n    - {tool: find_order, status: OK}\n",
            "line 12: expect.outcomes[1].status: letter case matters; did you mean ok?",
        ),
        ("  - &a [*a]\n", "line 6: steps[1][1]: holds too many values, or is nested too deeply"),
        ("  - caller: Hi.\n" * 501, "line 5: steps: List should have at most 500 items"),
        ("#" * 2**20, "at most 1,048,576 bytes"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_file_names_the_line_and_the_field(steps, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        testing.run(scenario(steps))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        ("steps:\n  - caller: Está.".encode("cp1252"), "save the file as UTF-8"),
        (b"steps: [{caller: Hi}]", "line 1: agent: name an Agent"),
        (b"steps: [{caller: Hi}]\nagent: nowhere.py", "line 2: agent: There is no Python file"),
        (b"steps: [{caller: Hi}]\nagent: no.where", "line 2: agent: There is no module"),
        (f"steps: [{{caller: Hi}}]\nagent: {SHOP}:x".encode(), "Name one of the agents"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_file_that_cannot_be_used_says_why(content, message):
    Path("a.yaml").write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        testing.run("a.yaml")


def test_a_folder_gives_only_its_scenarios():
    wanted = ["a.scenario.yaml", "deep/B.Scenario.YML"]
    for name in [*wanted, "compose.yaml", "._a.scenario.yaml", ".venv/c.scenario.yaml"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    assert loading.find([".", "a.scenario.yaml"]) == list(map(Path, wanted))
    Path("empty").mkdir()
    with pytest.raises(ConfigError, match="holds no file"):
        loading.find(["empty"])


def test_the_published_schema_is_current():
    assert json.loads(PUBLISHED.read_text()) == json_schema(), "Run meantime test --schema."


def test_the_schema_takes_the_demos_scenarios_and_refuses_mistakes():
    jsonschema.Draft202012Validator.check_schema(json_schema())
    validator = jsonschema.Draft202012Validator(json_schema())
    for path in DEMO.iterdir():
        validator.validate(yaml.safe_load(path.read_bytes()))
    for step in ({}, {"caler": "Hi"}, {"caller": "Hi", "model": "Ho"}, {"tap": "maybe"}):
        assert not validator.is_valid({"steps": [step]})
