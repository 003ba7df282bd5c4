from pathlib import Path

import pytest

from tests.migrate.conftest import NEW, OLD, connect

SPELLINGS = [
    OLD,
    "gemini-2.5-flash-native-audio-latest",
    "gemini-2.5-flash-native-audio-preview",
    "gemini-live-2.5-flash-native-audio",
    "gemini-live-2.5-flash-preview-native-audio-09-2025",
    "gemini-2.5-flash-preview-native-audio-dialog",
    "gemini-2.5-flash-exp-native-audio-thinking-dialog",
    "gemini-live-2.5-flash-preview",
    "gemini-live-2.5-flash",
    "gemini-2.0-flash-live-001",
]


def test_every_spelling_is_replaced_and_keeps_its_prefix(tree):
    def lines(models):
        return "".join(f"m = 'models/{m}'\nm = f'{{root}}/{m}'\n" for m in models)

    assert tree.fixed("old-model-id", lines(SPELLINGS)) == lines([NEW] * len(SPELLINGS))


def test_other_models_comments_docstrings_and_links_are_left_alone(tree):
    tree.expect(
        "old-model-id",
        f'''
        """Written for {OLD}."""
        # {OLD} cut words short.
        text, speech = "gemini-2.5-flash", "gemini-2.5-flash-preview-tts"
        newer, early = "gemini-3.1-flash-live-preview", "gemini-2.0-flash-exp"
        page = "https://example.com/models#{OLD}"
        live = "{OLD}"  # !
        ''',
        deploy_yaml=f"# model: {OLD}\ncolor: '#fff {OLD}'  # !",
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "KEY=abc\nMODEL=@\n"),
        (".env.production", 'export MODEL="@" # voice\r\n'),
        ("deploy/app.yml", "env:\n  - name: MODEL\n    value: @\n  - [a, @]\n"),
        ("settings.json", '{"model":"models/@","all":["@"]}'),
        ("settings.toml", "[live]\nmodel = '@'\nall = ['@']\n"),
        ("run.sh", 'serve --model "${MODEL:-@}" --set-env-vars MODEL=@,A=1\n'),
        ("run.ps1", '$env:MODEL = "@"\n'),
        ("main.tf", 'variable "model" {\n  default = "@"\n}\n'),
        ("Dockerfile", "ENV MODEL=@\n"),
    ],
)
def test_settings_files(tree, name, text):
    tree.put(name, text.replace("@", OLD))
    assert tree.run("--fix").exit_code == 0
    assert Path(name).read_bytes() == text.replace("@", NEW).encode()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", f'PRICES = {{"{OLD}": 3}}\n'),
        ("app.py", 'm = f"gemini-2.5-flash-native-audio-preview-{date}"\n'),
        ("app.py", 'm = ("gemini-2.5-flash-" "native-audio-latest")\n'),
        ("app.py", 'm = ("gemini-2.5-flash-native-audio" "-latest")\n'),
        ("prices.yaml", f"{OLD}:\n  input: 3\n"),
        ("prices.json", f'{{"{OLD}": 3}}'),
        ("web/live.ts", f"const model = '{OLD}';\n"),
    ],
)
def test_an_id_that_cannot_simply_be_swapped_is_only_reported(tree, name, text):
    tree.put(name, text)
    assert [(row["rule"], row["fixable"]) for row in tree.findings("--fix")] == [
        ("old-model-id", False)
    ]
    assert Path(name).read_text() == text


def test_tests_of_the_id_are_reported_and_never_rewritten(tree):
    code = f"""
        import os, re
        from typing import Literal
        model = os.getenv("MODEL", "{NEW}")
        ALLOWED = {{"{OLD}"}}  # !
        BOTH = {{"{OLD}", "{NEW}"}}
        Choice = Literal["{OLD}"]  # !
        a = model if model in ALLOWED or model in BOTH else None
        b = "native-audio" in model.lower()  # !
        c = model.startswith(("gemini-2.5", "other"))  # !
        d = re.search("native-audio", anything)  # !
        e = model == "{OLD}"  # !
        f = "native-audio" in model or "3.8" in model
        g = "gemini" in model
        h = "2.5" in library_version
        """
    tree.expect("model-id-test", code, run_sh=f'if [ "$M" = "{OLD}" ]; then a; fi  # !')
    assert tree.fixed("old-model-id,model-id-test").count(OLD) == code.count(OLD)


def test_the_first_live_model_counts_only_where_a_session_uses_it(tree):
    code = connect(model="LIVE", before='LIVE = "gemini-2.0-flash-exp"  # !')
    (row,) = tree.expect("old-model-id", code + 'TEXT = "gemini-2.0-flash-exp"\n')
    assert not row["fixable"]


def test_a_framework_default_is_pinned(tree):
    code = """
        from livekit.plugins import google, openai
        from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService as Live
        from pipecat.services.google.gemini_live.vertex.llm import GeminiLiveVertexLLMService
        google.realtime.RealtimeModel(voice='Puck')
        openai.realtime.RealtimeModel()
        google.beta.realtime.RealtimeModel(**options)
        Live(settings=Live.Settings())
        GeminiLiveVertexLLMService(location="us")
        """
    assert tree.fixed("old-model-id", code).splitlines()[4:] == [
        f"google.realtime.RealtimeModel(voice='Puck', model='{NEW}')",
        "openai.realtime.RealtimeModel()",
        "google.beta.realtime.RealtimeModel(**options)",
        f'Live(settings=Live.Settings(model="models/{NEW}"))',
        f'GeminiLiveVertexLLMService(location="us", model="google/{NEW}")',
    ]


@pytest.mark.parametrize(
    "code",
    [
        'T = {"@": CURRENT}\nif m in T: m = T[m]',
        f'T = {{"models/@": "models/{NEW}"}}\nif m in T: m = T[m]',
        'T = {"@": "gemini-3.1-flash-live-preview"}\nm = T.get(m, m)',
        'GONE = "@"\nT = {GONE: CURRENT}',
        'T = dict.fromkeys(["@"], CURRENT)',
        'T = {old: CURRENT for old in ("@",)}',
        'GONE = {"@"}\nif m in GONE:\n    log(m)\n    m = CURRENT',
        'm = m if m not in ("@",) else CURRENT',
        'if m == "@" or not m: m = CURRENT',
        'if "native-audio" in m: m = CURRENT',
        'match m:\n    case "@": m = CURRENT',
        'm = m.replace("@", CURRENT)',
        'assert m in {"@", CURRENT}',
        f'both = m == "@" or m == "{NEW}"',
    ],
)
def test_code_that_moves_off_an_old_id_or_knows_both_is_right(tree, code):
    tree.write(f'CURRENT = "{NEW}"\n{code}'.replace("@", OLD), a_json=f'{{"{OLD}": "{NEW}"}}')
    assert tree.findings() == []


@pytest.mark.parametrize(
    "code",
    [
        'if m not in {"@"}: m = CURRENT',
        'm = CURRENT if CURRENT in {"@"} else None',
        'T = {"@": "Native audio"}\nassert m in T',
        'if m == "@": text = "gemini-2.5-flash"',
    ],
)
def test_a_test_that_only_looks_like_a_rename_is_reported(tree, code):
    tree.write(f'CURRENT = "{NEW}"\n{code}'.replace("@", OLD))
    assert [row["rule"] for row in tree.findings()] == ["model-id-test"]
