import pytest

from tests.migrate.conftest import NEW, OLD, connect

REFUSED = "thinking-config,affective-dialog,proactivity"

STYLES = {
    "typed": f"""
        import google.genai as g
        from google.genai.types import LiveConnectConfig as Config
        config = Config(
            thinking_config=g.types.ThinkingConfig(thinking_budget=0),  # !
            enable_affective_dialog=False,  # !
            proactivity=None,
        )
        config.proactivity = {{"proactive_audio": False}}  # !
        g.Client().aio.live.connect(model="{OLD}", config=config)
        """,
    "dict": """
        base = {"generation_config": {"thinking_config": {}}}  # !
        def build(kind):
            config = {**base, "response_modalities": ["AUDIO"]}
            if kind:
                config["proactivity"] = {"proactive_audio": True}  # !
            config.update(enable_affective_dialog=True)  # !
            return config
        class Bot:
            model = "gemini-3.8-live"
            async def open(self, client):
                self.manager = client.aio.live.connect(model=self.model, config=build(1))
        """,
    "socket": f"""
        import json
        async def open_session(socket):
            await socket.send(json.dumps({{"setup": {{
                "model": "models/{OLD}",
                "generationConfig": {{
                    "thinkingConfig": {{"thinkingBudget": 0}},  # !
                    "enableAffectiveDialog": True,  # !
                }},
                "proactivity": {{"proactiveAudio": True}},  # !
            }}}}))
        """,
    "livekit": """
        from livekit.plugins import aws, google
        from livekit.plugins.google.beta.realtime import RealtimeModel
        google.realtime.RealtimeModel(proactivity=False)  # !
        RealtimeModel(thinking_config=config)  # !
        options = dict(enable_affective_dialog=True)  # !
        RealtimeModel(**options)
        aws.realtime.RealtimeModel(proactivity=True)
        """,
    "pipecat": """
        from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService, InputParams
        from pipecat.services.google.llm import GoogleLLMService
        class Mine(GeminiLiveLLMService):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
        Mine(params=InputParams(thinking=budget))  # !
        GeminiLiveLLMService(settings=GeminiLiveLLMService.Settings(proactivity=p))  # !
        GoogleLLMService(params=GoogleLLMService.InputParams(thinking=budget))
        """,
    "adk": f"""
        from google.adk.agents import Agent, LlmAgent
        from google.adk.agents.run_config import RunConfig
        from google.adk.runners import Runner
        from google.genai.types import GenerateContentConfig as Config
        helper = Agent(model="gemini-2.5-pro", generate_content_config=Config(thinking_config=t))
        agent = LlmAgent(
            model="{OLD}",
            sub_agents=[helper],
            generate_content_config=Config(thinking_config=t),  # !
        )
        config = RunConfig(enable_affective_dialog=True)  # !
        Runner(agent=agent).run_live(run_config=config)
        """,
}


@pytest.mark.parametrize("style", STYLES)
def test_refused_settings_are_found_and_removed(tree, style):
    assert all(row["fixable"] for row in tree.expect(REFUSED, STYLES[style]))
    compile(tree.fixed(REFUSED), "app.py", "exec")
    assert tree.findings("--select", REFUSED) == []


def test_values_are_followed_across_modules_and_callers(tree):
    tree.expect(
        REFUSED,
        src__voice__client_py="""
            class Client:
                def __init__(self, sdk, config):
                    self._sdk, self._config = sdk, config
                def open(self):
                    return self._sdk.aio.live.connect(model="x", config=self._config)
            """,
        src__voice__defaults_py="""
            COMMON = {"proactivity": {}}  # !
            UNUSED = {"proactivity": {}}
            """,
        src__voice__presets_py="""
            from .defaults import *
            PRESETS = {"calm": COMMON | {"thinking_config": {}}}  # !
            """,
        bin__main_py="""
            import voice.presets
            from voice.client import Client
            Client(sdk, voice.presets.PRESETS[name])
            """,
    )


def test_a_name_that_is_reused_for_another_api_is_told_apart(tree):
    before = """
        config = {"thinking_config": {}}
        client.models.generate_content(model="gemini-2.5-flash", config=config)
        config = {"thinking_config": {}}  # !
        live = client.aio.live.connect(model="gemini-3.8-live", config=config)
        client.aio.live.music.connect(model=model, config={"thinking_config": {}})
        database.connect(config={"thinking_config": {}})
        """
    assert tree.expect(REFUSED, connect(before=before))[0]["fixable"]


@pytest.mark.parametrize(
    "use",
    [
        "client.models.generate_content(model=m, config=config)",
        'client.aio.live.connect(model="gemini-3.1-flash-live-preview", config=config)',
        'config["thinking_config"]["thinking_budget"] = 0',
    ],
)
def test_a_setting_that_something_else_needs_is_not_removed(tree, use):
    code = connect("config", before=f'config = {{"thinking_config": {{}}}}  # !\n{use}')
    assert not tree.expect(REFUSED, code)[0]["fixable"]


def test_a_session_on_another_model_is_left_alone(tree):
    tree.write(connect('{"thinking_config": level}', model=f'"{NEW}-extended-thinking"'))
    result = tree.run()
    assert result.exit_code == 0
    assert "1 session on another model" in result.stdout


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("c = dict(a=1, proactivity=p, b=2)", "c = dict(a=1, b=2)"),
        ("c = dict(a=1, proactivity=p, thinking_config=(t))", "c = dict(a=1)"),
        ("c = { 'proactivity': p }", "c = { }"),
        ("c = dict(a=1, proactivity=p,\n         b=2)", "c = dict(a=1,\n         b=2)"),
        ("c = dict(\n\ta=1,\n\tproactivity=(\n\t\tp\n\t)\n)", "c = dict(\n\ta=1,\n)"),
        (
            "c = {\n  # one\n  'proactivity': {  # two\n  },  # three\n  'a': '#',\n}",
            "c = {\n  # one\n  # two\n  # three\n  'a': '#',\n}",
        ),
        ("c = {}\nif on:\n    c['proactivity'] = p\nd = 1", "c = {}\nd = 1"),
        ("c = {}\nif on():\n    c['proactivity'] = p", "c = {}\nif on():\n    pass"),
        (
            "c = {}\ntry:\n    c['proactivity'] = p\n    c['thinking_config'] = t\nexcept E: f()",
            "c = {}\ntry:\n    pass\nexcept E: f()",
        ),
        ("c = {}; c.setdefault('proactivity', p); d = 1", "c = {}; pass; d = 1"),
    ],
)
def test_removal_keeps_layout_and_comments(tree, before, after):
    assert tree.fixed(REFUSED, connect("c", before=before)) == connect("c", before=after)


def test_text_is_found_behind_a_condition_a_table_or_an_enum(tree):
    before = """
        MODES = {
            "chat": ["TEXT"],  # !
            "call": ["AUDIO"],
        }
        one = "text" if quiet else "AUDIO"  # !
        client.aio.live.connect(model=m, config={"response_modalities": [one]})
        types.LiveConnectConfig(response_modalities=[types.Modality.TEXT])  # !
        types.GenerateContentConfig(response_modalities=["TEXT", "IMAGE"])
        """
    tree.expect("text-modality", connect('{"response_modalities": MODES[mode]}', before=before))


def test_tools_that_the_new_model_lacks(tree):
    before = """
        tools = [{"google_search": {}}]
        tools.append(types.Tool(code_execution={}))  # !
        """
    tree.expect("unsupported-tool", connect('{"tools": tools}', before=before))


def test_pipecat_service_classes(tree):
    code = f"""
        from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService
        from pipecat.services.google.gemini_live.vertex.llm import GeminiLiveVertexLLMService
        from pipecat.services.google.vertex.llm import GoogleVertexLLMService
        GoogleVertexLLMService(model="{NEW}")  # !
        GoogleVertexLLMService(model="gemini-2.5-flash")
        GeminiLiveLLMService(model="{NEW}", project_id="p")  # !
        GeminiLiveLLMService(model="{NEW}", api_key=key)
        GeminiLiveVertexLLMService(model="google/{NEW}", project_id="p")
        """
    tree.expect("pipecat-service", code)


def test_code_that_refers_to_itself_is_checked_to_the_end(tree):
    before = """
        from app import loop
        class A(B): pass
        class B(A):
            def make(self, c): return self.make({**c, **loop})
        items = [*items]
        def build(): return B().make(build()) or dict(seen, tools=items)
        def forward(c): return forward({**c, "proactivity": 2}) if again else c  # !
        """
    tree.expect(REFUSED, connect("forward(build())", before=before))


def test_a_value_reached_by_very_many_routes_is_visited_once(tree):
    steps = (f"c{n + 1} = {{**c{n}}} | c{n}\nt{n + 1} = t{n} + [*t{n}]\n" for n in range(30))
    before = 'c0 = {"proactivity": 1}  # !\nt0 = [{"url_context": {}}]  # !\n' + "".join(steps)
    tree.expect("proactivity,unsupported-tool", connect("dict(c30, tools=t30)", before=before))
