"""A local WebSocket server that speaks the Gemini Live protocol.

It is a hypothesis about the service, held to recorded sessions and to Google's SDK. It shares no
code with meantime's client, so that one mistake cannot hide on both ends of the socket.

`wire`, `refusals`, `protocol`, `turns`, `handles` and `lifetime` are the rules: they do no I/O and
are told the time. `brain` chooses what to say and call, and `conversations` keeps it for a resume.
`session` and `server` own the sockets and the clock. `speech` and `chat` put real models in
place of the tone and the script, and `jobs` is how the rules wait for them.
"""

from meantime.emulator.quirks import Quirks
from meantime.emulator.scripted.script import Script, ScriptError
from meantime.emulator.server import Emulator
from meantime.emulator.session import Session

__all__ = ["Emulator", "Quirks", "Script", "ScriptError", "Session"]
