"""Schemas as MCP servers really write them."""

import pytest

from meantime import ConfigError, InvalidArgument
from meantime.engine.writes.proposals import canonical_value
from meantime.tools.foreign.signature import ForeignSignature

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
STRING = {"type": "STRING"}
NULLABLE = {"type": ["string", "null"]}
DECIMAL = {"anyOf": [NUMBER, TEXT]}
ANY = STRING | {"description": "Any JSON value, written as text."}
NODE = {"properties": {"next": {"$ref": "#/definitions/Node"}}}


def record(**properties):
    return {"type": "object", "properties": properties}


def signature(schema, supplied=()):
    return ForeignSignature("", schema | {"definitions": {"Node": NODE, "a/b": TEXT}}, supplied)


def sent(schema, given, supplied=()):
    made = signature(schema, supplied)
    return made.as_sent(vars(made.validate(given)))


def pet(kind, **more):
    return record(kind={"const": kind}, **more) | {"required": ["kind", *more]}


@pytest.mark.parametrize(
    ("member", "declared", "given", "expected"),
    [
        (NULLABLE, STRING | {"nullable": True}, 7, "7"),
        ({"$ref": "#/definitions/a~1b"}, STRING, "a", "a"),
        ({"allOf": [TEXT, {"maxLength": 3}]}, STRING | {"maxLength": 3}, "a", "a"),
        (True, ANY, "[1]", [1]),
        ({}, ANY, "plain", "plain"),
        (
            {"type": "object", "additionalProperties": NUMBER},
            STRING | {"description": "A JSON object, written as text."},
            '{"a": 1}',
            {"a": 1},
        ),
        (
            {"$ref": "#/definitions/Node"},
            {"type": "OBJECT", "properties": {"next": ANY}},
            {"next": '{"next": {}}'},
            {"next": {"next": {}}},
        ),
        (
            record(**{"x-id": TEXT, "x_id": TEXT}),
            {"type": "OBJECT", "properties": {"x_id_": STRING, "x_id": STRING}},
            {"x_id_": "a", "x_id": "b"},
            {"x-id": "a", "x_id": "b"},
        ),
        (
            {"enum": ["all", 1]},
            {
                "anyOf": [
                    STRING | {"enum": ["all"]},
                    {"type": "INTEGER", "description": "One of: 1."},
                ]
            },
            1.0,
            1,
        ),
        (
            {"type": "array", "items": [TEXT, NUMBER]},
            {"type": "ARRAY", "items": {"anyOf": [STRING, {"type": "NUMBER"}]}},
            ["7", 2],
            ["7", 2],
        ),
        (
            NUMBER | {"multipleOf": 0.01},
            {"type": "NUMBER", "description": "A multiple of 0.01."},
            19.99,
            19.99,
        ),
        (TEXT | {"pattern": r"^\p{L}+$"}, STRING | {"pattern": r"^\p{L}+$"}, "é", "é"),
        (DECIMAL, {"anyOf": [{"type": "NUMBER"}, STRING]}, "007", "007"),
        ({"type": "null"}, ANY, "null", None),
    ],
)
def test_an_awkward_parameter_is_declared_and_restored(member, declared, given, expected):
    schema = record(x=member) | {"required": ["x"]}
    assert signature(schema).parameters["properties"]["x"] == declared
    assert sent(schema, {"x": given}) == {"x": expected}


def test_alternatives_at_the_top_are_pooled_and_still_enforced():
    schema = {"oneOf": [pet("cat", lives=NUMBER), pet("dog", breed=TEXT)]}
    assert signature(schema).names == ("kind", "lives", "breed")
    assert sent(schema, {"kind": "dog", "breed": "pug"}) == {"kind": "dog", "breed": "pug"}
    with pytest.raises(InvalidArgument):
        sent(schema, {"kind": "dog", "lives": 9})


def test_a_reserved_name_is_changed():
    schema = record(replaces_previous=TEXT)
    assert sent(schema, {"replaces_previous_": "a"}) == {"replaces_previous": "a"}


@pytest.mark.parametrize(
    ("member", "spellings"),
    [
        (NUMBER, [{"x": 20}, {"x": 20.0}, {"x": "20.00"}]),
        (DECIMAL, [{"x": 20.5}, {"x": "20.50"}]),
        (TEXT, [{"x": 1001}, {"x": 1001.0}, {"x": "1001"}]),
        (TEXT | {"default": "card"}, [{}, {"x": None}, {"x": "card"}]),
        (NULLABLE, [{}, {"x": None}]),
        ({"type": "boolean", "default": False}, [{}, {"x": False}, {"x": "false"}]),
        (record(n=NUMBER | {"default": 1}), [{"x": {}}, {"x": {"n": "1"}}]),
        (record(**{"a-b": NUMBER}) | {"default": {"a-b": 1}}, [{}, {"x": {"a_b": 1}}]),
        ({}, [{"x": '{"a":1,"b":2}'}, {"x": '{"b": 2.0, "a": 1}'}, {"x": {"a": 1, "b": 2}}]),
        (TEXT | {"format": "uuid"}, [{"x": "AB-12"}, {"x": "ab-12"}]),
        (TEXT | {"format": "time"}, [{"x": "14:30"}, {"x": "14:30:00"}]),
        (
            TEXT | {"format": "date-time"},
            [{"x": "2027-01-02T10:00:00Z"}, {"x": "2027-01-02T11:00+01:00"}],
        ),
    ],
)
def test_spellings_of_one_value_are_one_request(member, spellings):
    first, *rest = (
        canonical_value(vars(signature(record(x=member)).validate(s))) for s in spellings
    )
    assert rest == [first] * len(rest)


def test_null_is_sent_where_it_differs_from_the_default():
    schema = record(x=NULLABLE | {"default": "a"})
    assert (sent(schema, {}), sent(schema, {"x": None})) == ({"x": "a"}, {"x": None})


@pytest.mark.parametrize(
    "member", [TEXT | {"format": "date"}, TEXT | {"minLength": 1}, {"enum": ["a"]}, NUMBER]
)
def test_a_default_that_is_no_valid_value_is_left_out(member):
    assert sent(record(x=member | {"default": ""}), {}) == {}


@pytest.mark.parametrize(
    ("member", "given", "reason", "options"),
    [
        (TEXT, {}, "missing_argument", []),
        (TEXT, {"x": "a", "y": 1}, "unknown_argument", ["x"]),
        ({"enum": ["a", "b", None]}, {"x": "c"}, "invalid_value", ["a", "b"]),
        (NUMBER, {"x": "lots"}, "invalid_value", []),
        (NUMBER, {"x": True}, "invalid_value", []),
        (NUMBER, {"x": float("nan")}, "invalid_value", []),
        ({"type": "integer"}, {"x": 1.5}, "invalid_value", []),
        (NUMBER | {"multipleOf": 0.01}, {"x": 0.001}, "invalid_value", []),
        (TEXT | {"pattern": "^A"}, {"x": "B"}, "invalid_value", []),
        (TEXT | {"format": "date"}, {"x": "Monday"}, "invalid_value", []),
        ({"type": "object"}, {"x": "not JSON"}, "invalid_value", []),
    ],
)
def test_bad_arguments_are_refused(member, given, reason, options):
    with pytest.raises(InvalidArgument) as caught:
        sent(record(x=member) | {"required": ["x"]}, given)
    assert (caught.value.reason_code, caught.value.valid_options) == (reason, options)


def test_a_supplied_parameter_is_not_asked_for():
    schema = {"allOf": [record(x=TEXT, who=TEXT) | {"required": ["x", "who"]}]}
    assert sent(schema, {"x": "a"}, ["who"]) == {"x": "a"}


def test_deep_nesting_becomes_text():
    member = TEXT
    for _ in range(20):
        member = record(x=member)
    assert "written as text" in str(signature(member).parameters)


def doubling(levels):
    halves = [{"$ref": f"#/$defs/{level + 1}"} for level in range(levels)]
    definitions = {str(level): record(a=half, b=half) for level, half in enumerate(halves)}
    return {"$ref": "#/$defs/0", "$defs": definitions | {str(levels): TEXT}}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (record(x={"$ref": "other.json"}), "outside itself"),
        (record(x={"$ref": "#/$defs/absent"}), "outside itself"),
        (record(x={"type": "text"}), "not valid JSON Schema"),
        (record(x={"enum": ["a" * 200_000]}), "over 100 kB"),
        (doubling(15), "more than 2000 parts"),
    ],
)
def test_a_schema_that_cannot_be_used_is_refused(schema, message):
    with pytest.raises(ConfigError, match=message):
        signature(schema)
