"""A call from a browser."""

from collections.abc import Hashable

from starlette.websockets import WebSocket

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.pcm import INPUT_BYTES_PER_SECOND
from meantime.server.admission import RateLimit
from meantime.server.auth.allowed_hosts import AllowedSites
from meantime.server.auth.authentication import Authenticator
from meantime.server.browser import messages, resumption
from meantime.server.client_socket import ClientSocket
from meantime.server.refusals import Refusal
from meantime.server.service import Service

MAX_MESSAGE_BYTES = 2 * 2**20
MAX_AUDIO_BYTES = 2 * INPUT_BYTES_PER_SECOND


async def answer(
    socket: WebSocket, *, service: Service, authenticator: Authenticator, sites: AllowedSites
) -> None:
    client = ClientSocket(socket, max_message=MAX_MESSAGE_BYTES)
    async with client.held(messages.error):
        sites.check(socket.headers)
        await service.check_ready()
        with service.admission.unauthenticated(client.address):
            start = await _start(client)
            caller = await authenticator.caller(socket, start.token)
        key = _key(caller, client)
        # A caller who resumes may be at their limit until the old call has been ended.
        await service.admission.wait_turn(None if start.resume else key, service.agent._lag)
        async with resumption.call(service, caller, key, start) as opened:
            call = _Call(client, opened, service)
            await client.carry(call.listen(), call.speak())


async def _start(client: ClientSocket) -> messages.Start:
    async with client.opening():
        data = await client.receive()
    if isinstance(data, str) and isinstance(start := messages.decode(data), messages.Start):
        return start
    raise Refusal("bad_message", 'The first message must be {"type": "start"}.')


def _key(caller: Caller, client: ClientSocket) -> Hashable | None:
    if caller.id is not None:
        return "caller", caller.tenant, caller.id
    return client.address and ("address", client.address)


class _Call:
    def __init__(
        self, client: ClientSocket, opened: resumption.OpenedCall, service: Service
    ) -> None:
        self._client, self._opened, self._service = client, opened, service
        self._conversation = opened.conversation
        self._coordinator = opened.conversation._coordinator
        self._coordinator.digits.may_hear_tones = False
        self._question = service.records.question(opened.conversation.id)
        # A network that stalls then delivers all that it held back.
        second = INPUT_BYTES_PER_SECOND
        self._audio = RateLimit("Audio", rate=2 * second, burst=30 * second)
        self._json = RateLimit("Text and images", rate=MAX_MESSAGE_BYTES, burst=8 * 2**20)
        self._turns = RateLimit("Typed messages", rate=2, burst=20)
        self._images = RateLimit("Images", rate=5, burst=30)

    async def listen(self) -> None:
        client = self._client
        while True:
            data = await client.receive()
            if isinstance(data, bytes):
                self._hear(data)
                continue
            self._json.spend(len(data), client.clock())
            message = messages.decode(data)
            if isinstance(message, messages.HangUp):
                await self._conversation._driver.close("closed")
            elif self._coordinator.ended:
                continue
            elif isinstance(message, messages.Ping):
                await self._pong(message)
            else:
                try:
                    self._act(message)
                except ValueError as error:
                    raise Refusal("bad_message", str(error)) from None

    async def speak(self) -> None:
        async for event in self._conversation:
            match event:
                case events.Audio():
                    await self._client.send(messages.audio(event))
                case events.Connected():
                    await self._client.send(self._ready(event))
                    for news in self._opened.news:
                        await self._tell(news)
                case events.Ended(reason="shutdown"):
                    # The client will ask another node for these turns at once.
                    await resumption.save(self._service)
                    await self._tell(event)
                case _:
                    await self._tell(event)

    async def _pong(self, ping: messages.Ping) -> None:
        """Messages are taken in order, so this is a receipt for all that came before the ping."""
        pong = messages.encode(
            type="pong",
            id=ping.id,
            model_connected=self._conversation._driver.is_connected,
            awaits_typed_answer=self._coordinator.status.awaiting_typed_answer,
        )
        await self._client.send(pong)

    async def _tell(self, event: events.Event) -> None:
        if text := messages.describe(event, details=self._service.details):
            await self._client.send(text)

    def _hear(self, pcm: bytes) -> None:
        if len(pcm) > MAX_AUDIO_BYTES:
            raise Refusal("too_large", "Send at most two seconds of audio in a message.")
        if len(pcm) % 2:
            raise Refusal("bad_audio", "Audio is PCM16, so its length in bytes must be even.")
        self._audio.spend(len(pcm), self._client.clock())
        self._conversation.send_audio(pcm)

    def _act(self, message: messages.Message) -> None:
        conversation = self._conversation
        match message:
            case messages.Played(mark):
                conversation.played(mark)
                if self._question:
                    self._question.played_mark = mark
            case messages.Text(text, shown) if text.strip():
                self._turns.spend(1, self._client.clock())
                conversation.send_text(text, shown=shown)
            case messages.Image(data):
                self._images.spend(1, self._client.clock())
                conversation.send_image(data)
            case messages.Press(key):
                conversation.press(key)
            case messages.Confirm(operation_id, accept):
                conversation.confirm(operation_id, accept=accept)
            case messages.Cancel(call_id):
                conversation.cancel(call_id)
            case messages.Start():
                raise ValueError("The call has already started.")

    def _ready(self, event: events.Connected) -> str:
        answering = self._service.answering
        label = f"An emulator of {event.model}, not the real one" if event.scripted else event.model
        return messages.encode(
            type="ready",
            conversation_id=self._conversation.id,
            model=event.model,
            label=answering.label or label,
            scripted=event.scripted,
            hears=self._coordinator.capabilities.hears_words,
            note=answering.note,
            pongs=True,
            resumable=self._opened.resumable,
            resumed=self._opened.resumed,
        )
