import pytest

from tests.migrate.conftest import NEW, connect

TOOLS = '{"tools": [{"function_declarations": [{"name": "find", "behavior": "BLOCKING"}]}]}'


def answering(response, before="", work="pass"):
    """A program that answers each call `fc` with this expression."""
    body = f"""
        async for message in session.receive():
            for fc in message.tool_call.function_calls:
                {work}
                reply = {response}
                await session.send_tool_response(function_responses=[reply])
        """
    return connect(TOOLS, body, before)


def test_declarations_get_blocking_however_they_are_written(tree):
    before = """
        from google.genai.types import FunctionDeclaration
        one = types.FunctionDeclaration(
            name="one"  # the first
        )
        two = {
            'name': 'two',
        }
        tools = [types.Tool(function_declarations=[one, two]), {"google_search": {}}]
        tools += [{"functionDeclarations": [FunctionDeclaration(name=n) for n in names]}]
        tools.append({"function_declarations": [{"name": "ok", "behavior": "NON_BLOCKING"}]})
        text_only = types.FunctionDeclaration(name="text")
        """
    after = (
        before.replace('"one"  # the first', '"one",  # the first\n            behavior=B')
        .replace("behavior=B", "behavior=types.Behavior.BLOCKING")
        .replace("'two',", "'two',\n            'behavior': 'BLOCKING',")
        .replace("name=n)", 'name=n, behavior="BLOCKING")')
    )
    config = '{"tools": tools}'
    assert tree.fixed("implicit-blocking", connect(config, before=before)) == connect(
        config, before=after
    )


@pytest.mark.parametrize(
    "before",
    [
        'tools = [{"function_declarations": [{"name": "a"}]}]  # !\n'
        "client.models.generate_content(config=types.GenerateContentConfig(tools=tools))",
        'tools = [{"function_declarations": json.load(file)}]  # !',
        'tools = [{"function_declarations": [types.FunctionDeclaration(**loaded)]}]  # !',
    ],
)
def test_a_declaration_that_is_shared_or_unseen_is_not_changed(tree, before):
    (row,) = tree.expect("implicit-blocking", connect('{"tools": tools}', before=before))
    assert not row["fixable"]


def test_livekit_gets_the_enum_and_its_import(tree):
    code = f"""\
        from livekit.agents import Agent, function_tool
        from livekit.plugins import google
        class Clerk(Agent):
            @function_tool
            async def find(self): ...
        model = google.realtime.RealtimeModel(model="{NEW}")
        """
    lines = tree.fixed("implicit-blocking", code).splitlines()
    assert lines[1] == "from google.genai.types import Behavior"
    assert lines[-1].endswith(", tool_behavior=Behavior.BLOCKING)")


def test_framework_tools_count_unless_they_are_built_in(tree):
    code = f"""
        from google.adk.agents import Agent
        from google.adk.tools import google_search
        from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService
        Agent(model="{NEW}", tools=[google_search])
        Agent(model="{NEW}", tools=[google_search, find])  # !
        llm = GeminiLiveLLMService(model="{NEW}")
        llm.register_function("find", find)  # !
        """
    tree.expect("implicit-blocking", code)
    tree.expect("no-retry-policy")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "types.FunctionResponse(name=fc.name, response=r)",
            "types.FunctionResponse(name=fc.name, response=r, id=fc.id)",
        ),
        ("{'response': r}", "{'response': r, 'id': fc.id, 'name': fc.name}"),
        ("dict(id=None, name='a', response=r)", "dict(id=fc.id, name='a', response=r)"),
    ],
)
def test_the_id_comes_from_the_call_in_scope(tree, before, after):
    assert tree.fixed("missing-response-id", answering(before)) == answering(after)


def test_on_a_socket_the_call_is_a_dict(tree):
    code = f"""
        SETUP = {{"setup": {{"model": "models/{NEW}"}}}}
        async def handle(socket, message):
            for call in message["toolCall"].get("functionCalls", []):
                await answer(socket, call)
        async def answer(socket, call):
            reply = {{"name": call["name"], "response": run(call)}}
            await socket.send(dumps({{"toolResponse": {{"functionResponses": [reply]}}}}))
        """
    assert '"response": run(call), "id": call["id"]}' in tree.fixed("missing-response-id", code)


def test_no_id_is_guessed_and_history_for_other_apis_is_left_alone(tree):
    body = """
        for fc in message.tool_call.function_calls:
            names.append(fc.name)
        for name in names:
            reply = types.FunctionResponse(name=name, response=r)  # !
            await session.send(input=reply)
        past = types.Part(function_response=types.FunctionResponse(name=fc.name, response=r))
        """
    assert not tree.expect("missing-response-id", connect(TOOLS, body))[0]["fixable"]


def test_empty_results_are_followed_into_the_tools(tree):
    before = """
        def orders(name):
            if not name:
                return None  # !
            if closed:
                return {"results": [], "total": 0}  # !
            if sold_out:
                return {"results": [], "status": "no_results"}
            found = []
            for row in rows:
                found.append(row)
            return found
        def row(key):
            return None
        def stock(key):
            found = row(key)
            if found is None:
                return {"found": False}  # !
            return found
        HANDLERS = {"orders": orders, "stock": stock}
        """
    reply = 'dict(response={"result": HANDLERS[fc.name](**fc.args)})'
    tree.expect("empty-tool-response", answering(reply, before))


@pytest.mark.parametrize("empty", ["{}", "None", '{"result": []}', "result or {}"])
def test_a_literal_empty_response(tree, empty):
    tree.expect("empty-tool-response", answering(f"types.FunctionResponse(response={empty})  # !"))


def test_nested_scheduling_is_moved_and_interrupt_is_still_reported(tree):
    before = 'dict(id=i, response={"result": "ok", "scheduling": "INTERRUPTED"})  # !'
    after = 'dict(id=i, response={"result": "ok"}, scheduling="INTERRUPT")  # !'
    assert tree.fixed("interrupt-scheduling", answering(before)) == answering(after)
    assert "talks over" in tree.expect("interrupt-scheduling")[0]["message"]
    tree.expect("interrupt-scheduling", answering('dict(response={"scheduling": "weekly"})'))


@pytest.mark.parametrize("work", ["result = await lookup(**fc.args)", "result = run(fc.args)"])
def test_a_tool_run_in_the_reader(tree, work):
    code = answering('dict(response={"r": result})', "def run(args): ...", f"{work}  # !")
    tree.expect("blocking-call-in-receive-loop", code)


@pytest.mark.parametrize(
    ("start", "mark"), [("await handle(session, m)", "  # !"), ("keep(handle(session, m))", "")]
)
def test_a_handler_holds_up_the_reader_only_if_awaited(tree, start, mark):
    before = f"""
        async def handle(session, m):
            for fc in m.tool_call.function_calls:
                result = await lookup(fc){mark}
                await session.send_tool_response(function_responses=dict(response=result))
        """
    body = f"async for m in session.receive():\n    await speaker.play(m.data)\n    {start}"
    tree.expect("blocking-call-in-receive-loop", connect(TOOLS, body, before))


def test_a_reply_behind_an_interface_for_several_vendors(tree):
    before = """
        class Gemini:
            async def send_tool_result(self, result):
                await self.session.send_tool_response(function_responses=dict(response=result))
        class Other:
            async def send_tool_result(self, result): ...
        async def relay(provider):
            async for event in provider.events():
                if event.kind == Kind.TOOL_CALL:
                    result = await execute(event)  # !
                    await provider.send_tool_result(result)
        """
    tree.expect("blocking-call-in-receive-loop", connect(TOOLS, before=before))


def test_cancellation_must_be_read_and_not_only_mentioned(tree):
    def rules(work):
        tree.write(answering("dict(response=r)", work=work))
        return [row["rule"] for row in tree.findings("--select", "ignores-cancellation")]

    assert rules("pass  # tool_call_cancellation") == ["ignores-cancellation"]
    assert rules("stop(message.tool_call_cancellation)") == []


@pytest.mark.parametrize(
    ("queue", "handle", "send"),
    [
        (
            "asyncio.Queue()",
            "r = await lookup(fc)  # !\nawait self.outbox.put(dict(response=r))",
            "reply = await self.outbox.get()",
        ),
        (
            "given",
            "r = await lookup(fc)  # !\nself.outbox.put_nowait((fc.id, r))",
            "id, reply = await asyncio.wait_for(self.outbox.get(), 1)",
        ),
        ("deque()", "self.outbox.append(await run(fc))  # !", "reply = self.outbox.popleft()"),
        (
            "asyncio.Queue()",
            "args = tidy(fc.args)\nawait self.outbox.put(args)",
            "reply = await lookup(await self.outbox.get())",
        ),
        (
            "asyncio.Queue()",
            "args = tidy(fc.args)\nawait self.screen.put(args)",
            "reply = await self.outbox.get()",
        ),
    ],
)
def test_a_reply_that_leaves_through_a_queue(tree, queue, handle, send):
    handle = handle.replace("\n", "\n" + " " * 24)
    before = f"""
        class Bot:
            def __init__(self, given):
                self.outbox = {queue}
            async def read(self):
                async for message in self.session.receive():
                    for fc in message.tool_call.function_calls:
                        {handle}
            async def write(self):
                while True:
                    {send}
                    await self.session.send_tool_response(function_responses=[reply])
        """
    tree.expect("blocking-call-in-receive-loop", connect(TOOLS, before=before))
