"""Where the usual fix would break the program, the finding is left for a person."""

import json
from pathlib import Path

import pytest

from tests.migrate.conftest import NEW, OLD, connect

STEM = "gemini-2.5-flash-native-audio"


def left(tree, rule, text, name="app.py"):
    tree.put(name, text)
    found = tree.findings("--fix", "--select", rule, name)
    assert Path(name).read_text() == text
    assert found
    assert {(row["rule"], row["fixable"]) for row in found} == {(rule, False)}


def replying(response, calls="message.tool_call.function_calls", before=""):
    body = f"""
        async for message in session.receive():
            for call in {calls}:
                for earlier in pending:
                    await session.send_tool_response(function_responses=[{response}])
        """
    return connect(body=body, before=before)


@pytest.mark.parametrize(
    "code",
    [
        'c = {}\np = c.setdefault("proactivity", {})\np["proactive_audio"] = True',
        'c = {"proactivity": {}}\nif quiet: c.pop("proactivity")',
        "c = dict(proactivity=(p := choose()))\nprint(p)",
        'c = types.LiveConnectConfig(proactivity=options.pop("eager"), **options)',
        'c = {"proactivity": {}}\nprint(c.get("proactivity").keys())',
        'c = {"proactivity": {}}\nchat.send_message("Hi", config=c)',
        'g = {"proactivity": {}}\nc = {**g}\npost(json={"contents": [], "generationConfig": g})',
    ],
)
def test_a_setting_that_other_code_depends_on(tree, code):
    left(tree, "proactivity", connect("c", before=code))


@pytest.mark.parametrize(
    "use",
    [
        "other.chat.completions.create(functions=TOOLS)",
        'GenerativeModel("gemini-2.5-flash", tools=[{"function_declarations": TOOLS}])',
        "chain.bind_tools(TOOLS)",
        'import litellm\nlitellm.completion(model="other", tools=TOOLS)',
        "other.messages.stream(tools=TOOLS)",
        'update = {"tools": [{"type": "function", **tool} for tool in TOOLS]}',
        'slow = [types.FunctionDeclaration(**tool, behavior="NON_BLOCKING") for tool in TOOLS]',
        "schemas = [Schema(**tool) for tool in TOOLS]",
    ],
)
def test_a_declaration_that_something_else_receives(tree, use):
    config = '{"tools": [{"function_declarations": TOOLS}]}'
    left(tree, "implicit-blocking", connect(config, before=f'TOOLS = [{{"name": "a"}}]\n{use}'))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", f'm = "{STEM}" + "-latest"'),
        ("app.py", f'm = "{STEM}" + suffix'),
        ("app.py", f'm = "{STEM}%s" % suffix'),
        ("app.py", f'm = ("{STEM}"  # dated\n "-latest")'),
        ("app.py", f'PRICES = {{"{OLD}": 1}}\na = PRICES["{OLD}"]\nb = PRICES.get("{OLD}")'),
        ("app.py", f'@unique\nclass Model(Enum):\n    A = "{OLD}"\n    B = "{STEM}"'),
        ("app.py", f'model = "{OLD}"\nPRICES = {{"{OLD}": 1}}\nprice = PRICES[model]'),
        ("app.py", f'A = "{OLD}"\nB = "{STEM}"\nREGIONS = {{A: "us", B: "eu"}}'),
        ("a.json", f'{{"{OLD}":true,"{STEM}"\n:null}}'),
        ("a.toml", f'[prices."{OLD}".audio]\n[["{OLD}"]] # all\n"{OLD}".text = 1'),
        ("a.sh", f"sed -i s/{OLD}/{NEW}/ settings"),
        ("main.go", f'model := "{OLD}"'),
        ("serve", f'#!/usr/bin/env python\nMODEL = "{OLD}"'),
    ],
)
def test_an_id_that_cannot_simply_be_swapped(tree, name, text):
    left(tree, "old-model-id", text, name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", f'old = model.startswith(("{OLD}", "other"))'),
        ("app.py", f'LEGACY = "{OLD}"\nif model == LEGACY: warn()'),
        ("app.py", f'GONE = "{OLD}"\nRETIRED = {{GONE}}\nassert model not in RETIRED'),
        ("app.py", connect(before=f'A = "{OLD}"\nm = A if x else "{NEW}"\nm == A', model="m")),
        ("a.sh", f"case $M in\n  {OLD}) old;;\n  a|{OLD}|b) old;;\nesac"),
        ("a.sh", f"[[ $M =~ {OLD} ]] && old"),
    ],
)
def test_an_id_that_is_tested_for(tree, name, text):
    left(tree, "model-id-test", text, name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", f'model = model.replace("{OLD}", "{NEW}")'),
        ("a.yaml", f"note: it's new  # was {OLD}"),
        ("a.tf", f"/*\n  Was {OLD}\n*/"),
    ],
)
def test_an_id_that_is_not_in_use(tree, name, text):
    tree.put(name, text)
    assert tree.findings() == []


def test_a_shell_script_with_no_suffix_and_the_end_of_a_list_are_fixed(tree):
    texts = {"bin/serve": "#!/usr/bin/env bash\nMODEL={}\n", "a.toml": 'models = [\n  "{}"]\n'}
    for name, text in texts.items():
        tree.put(name, text.format(OLD))
    assert tree.run("--fix").exit_code == 0
    assert [Path(name).read_text() for name in texts] == [t.format(NEW) for t in texts.values()]


def test_a_notebook_may_ask_for_help_and_ignore_a_magic(tree):
    sources = ["client.aio?", f"%env A={OLD}  # meantime: ignore", f"%env B={OLD}"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    tree.put("a.ipynb", json.dumps({"cells": cells}))
    assert tree.run("--fix").exit_code == 0
    assert f"A={OLD}" in Path("a.ipynb").read_text()
    assert f"B={NEW}" in Path("a.ipynb").read_text()


def test_calls_read_with_getattr_are_objects(tree):
    calls = 'getattr(message.tool_call, "function_calls", [])'
    code = replying('{"name": "a", "response": result}', calls)
    assert '"id": call.id' in tree.fixed("missing-response-id", code)


@pytest.mark.parametrize("name", ["earlier.name", 'earlier["tool"]', "earlier"])
def test_a_response_to_another_call_does_not_get_this_id(tree, name):
    left(tree, "missing-response-id", replying(f'{{"name": {name}, "response": result}}'))


def test_a_moved_constant_keeps_its_name(tree):
    response = '{"response": {"a": 1, "scheduling": INTERRUPTED}}'
    code = replying(response, before='INTERRUPTED = "INTERRUPT"')
    assert '{"a": 1}, "scheduling": INTERRUPTED}' in tree.fixed("interrupt-scheduling", code)


def test_a_tools_own_word_on_scheduling_stays_in_its_result(tree):
    tree.expect(
        "interrupt-scheduling", replying('{"response": {"scheduling": "interrupted by snow"}}')
    )


@pytest.mark.parametrize(
    ("imports", "parameter"),
    [
        ("if TYPE_CHECKING:\n    from google.genai import types", ""),
        ("from google.genai import types", "types"),
    ],
)
def test_livekit_is_given_only_a_name_that_exists_at_run_time(tree, imports, parameter):
    code = (
        f"from livekit.plugins import google\n{imports}\n@function_tool\ndef find(): ...\n"
        f"def start({parameter}): google.realtime.RealtimeModel()\n"
    )
    fixed = tree.fixed("implicit-blocking", code)
    assert fixed.startswith("from google.genai.types import Behavior\n")
    assert "(tool_behavior=Behavior.BLOCKING)" in fixed


def test_a_constant_that_is_dialled_is_swapped_wherever_else_it_goes(tree):
    uses = "PRICES = {MODEL: 1, 'other': 2}\nPRICES[MODEL]\nm == MODEL\nm in [MODEL]"
    code = connect(before=f'MODEL = "{OLD}"\n{uses}', model="MODEL")
    assert tree.fixed("old-model-id", code) == code.replace(OLD, NEW)


@pytest.mark.parametrize(
    "code",
    [
        'config = Config(thinking_config=T)\nAgent(model="LIVE", generate_content_config=config)\n'
        'Agent(model="gemini-2.5-pro", generate_content_config=config)',
        "def make(m): return Agent(model=m, generate_content_config=Config(thinking_config=T))\n"
        'make("LIVE"), make("gemini-2.5-pro")',
        "o = dict(thinking_config=T)\ngoogle.realtime.RealtimeModel(**o), google.LLM(**o)",
    ],
)
def test_a_text_model_in_the_same_framework_keeps_its_thinking(tree, code):
    imports = (
        "from google.adk.agents import Agent\nfrom livekit.plugins import google\n"
        "from google.genai.types import GenerateContentConfig as Config\n"
    )
    left(tree, "thinking-config", imports + code.replace("LIVE", OLD))


def test_a_session_kept_on_the_old_model_keeps_its_settings(tree):
    pinned = f'MODEL = "{OLD}"  # meantime: ignore[old-model-id]'
    left(tree, "proactivity", connect('{"proactivity": {}}', before=pinned, model="MODEL"))


@pytest.mark.parametrize(
    "first",
    [
        'await session.send_realtime_input(text="Hello")',
        "asyncio.create_task(pump(session))",
        "if not history: return",
    ],
)
def test_history_that_may_not_be_the_first_message(tree, first):
    seed = "await session.send_client_content(turns=history, turn_complete=False)"
    left(tree, "history-without-config", connect(body=f"{first}\n{seed}"))


@pytest.mark.parametrize(
    ("tools", "given", "expected"),
    [
        ('[{"name": "a"}]', "TYPED + TOOLS", ["BLOCKING"]),
        (
            '[{"name": "a"}, {"name": "b", "behavior": "NON_BLOCKING"}]',
            "TYPED",
            ["BLOCKING", "NON_BLOCKING"],
        ),
    ],
)
def test_unpacked_declarations_are_given_a_behavior_once(tree, tools, given, expected):
    before = f"TOOLS = {tools}\nTYPED = [types.FunctionDeclaration(**tool) for tool in TOOLS]"
    code = connect(f'{{"tools": [{{"function_declarations": {given}}}]}}', before=before)
    names = {}
    exec(tree.fixed("implicit-blocking", code.replace("genai.Client()", "None")), names)
    assert [tool.behavior.name for tool in names["TYPED"]] == expected


def test_a_fix_that_leaves_errors_says_so(tree):
    tree.write(connect('{"response_modalities": ["TEXT"]}', model=f'"{OLD}"'))
    assert "The migration is not finished" in tree.run("--fix").stdout
    tree.write(connect(model=f'"{OLD}"'))
    assert "not finished" not in tree.run("--fix").stdout


def test_a_setting_that_is_read_back_says_why_it_stays(tree):
    tree.write(connect("c", before='c = {"proactivity": {}}\nprint(c["proactivity"])'))
    assert "other code reads it back" in tree.run().stdout


MENU = f'MENU = ["gemini-3.1-flash-live-preview", "{NEW}"]'
FOR_3_8 = '{"thinking_config": {}, "tools": [{"function_declarations": [{"name": "a"}]}]}'
SEED = "await session.send_client_content(turns=history, turn_complete=False)"


@pytest.mark.parametrize(
    ("model", "files", "fixable"),
    [
        ('stored.get("model")', {"menu_py": MENU}, False),
        ('stored.get("model")', {}, False),
        (f'stored.get("model", "{NEW}")', {"menu_py": MENU}, False),
        (f"f\"models/{{row.model or '{NEW}'}}\"", {"menu_js": MENU}, False),
        ('os.environ["MODEL"]', {"a_env": f"# MODEL={NEW}\nOTHER_MODEL={NEW}"}, False),
        (f'os.getenv("MODEL", "{NEW}")', {"a_env": "MODEL=gemini-3.1-flash-live-preview"}, False),
        ('os.environ["MODEL"]', {"a_env": f"MODEL={NEW}"}, True),
        (f'stored.get("model", "{NEW}")', {"name_py": 'APP = "gemini-live-demo"'}, True),
        (f'"{NEW}"', {"menu_py": MENU}, True),
    ],
)
def test_fixes_for_3_8_need_a_model_that_is_known_to_be_it(tree, model, files, fixable):
    tree.write(connect(FOR_3_8, SEED, "import os", model), **files)
    rules = ("thinking-config", "implicit-blocking", "history-without-config")
    found = tree.findings("--select", ",".join(rules))
    assert {row["rule"]: row["fixable"] for row in found} == dict.fromkeys(rules, fixable)


@pytest.mark.parametrize(
    "code",
    [
        "from livekit.plugins import google\n@function_tool\ndef find(): ...\n"
        'google.realtime.RealtimeModel(model=stored.get("model"))',
        f"from google.genai import types\n{MENU}\ntypes.LiveConnectConfig(**{FOR_3_8})",
    ],
)
def test_a_framework_or_a_loose_config_on_an_unknown_model_says_so(tree, code):
    left(tree, "implicit-blocking", code)
    assert "the model is not known to be 3.8" in tree.run().stdout
