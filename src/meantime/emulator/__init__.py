"""A local WebSocket server that speaks the Gemini Live and OpenAI Realtime protocols.

It is a hypothesis about each service, held to recorded sessions and to its maker's SDK. It shares
no code with meantime's clients, so that one mistake cannot hide on both ends of the socket.

`live` and `realtime` hold each protocol's rules, which do no I/O and are told the time.
A brain chooses what to say and call, and `conversations` keeps it for a resume.
`session` and `server` own the sockets and the clock. `speech` and `chat` put real models in
place of the tone and the script, and `jobs` is how the rules wait for them.
"""

from meantime.emulator.quirks import Quirks
from meantime.emulator.scripted.script import Script, ScriptError
from meantime.emulator.server import Emulator
from meantime.emulator.session import Session

__all__ = ["Emulator", "Quirks", "Script", "ScriptError", "Session"]
