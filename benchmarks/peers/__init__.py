"""meantime beside its peers, each holding the same calls with one loopback server.

    python -m benchmarks.peers --help

A call repeats a 5 s turn. The caller speaks for 1.2 s, the model calls a no-op tool, and 0.2 s
after the answer it speaks for 3 s, with the transcripts and turn ends that Live sends. Audio
goes up all the time in 20 ms chunks, and down in 40 ms chunks, in real time, over TLS.
meantime-openai holds the same call on the Realtime protocol, and every other contestant on Live.

Each contestant runs alone, in a new process on uvloop. It holds one call to warm up, and then
starts the rest evenly through a turn. Measuring begins when all are up.

    CPU          the process's, in all threads, with the microphone and player that all share
    Memory       resident growth from after the warm-up to the end of measuring, over the calls
    Tool         at the server, from sending a call to receiving its result
    Up           from a chunk being due at the microphone to its arrival at the server
    Down         from the server sending a turn's first audio to its arrival at the player
    Stalls       silence in mid-speech, in a player that starts 80 ms after that first audio
    Delivered    the share of audio that arrived by 2 s after the last turn, in the worse direction
    Import       of all that the contestant's program needs, after asyncio

Down and Stalls are what a listener would notice, so pacing the rest of a turn costs nothing.
Calls reuse what the warm-up freed, so Memory reads low unless there are many.
Delays are pooled over the rounds, and other figures are the median round's. Each module in
`contestants` says how it is configured. None includes a transport to the caller.
"""
