"""meantime beside its peers, each holding the same calls with one loopback server.

    python -m benchmarks.peers --help

A call is made of 5 s turns, over TLS. The caller speaks for 1.2 s, and the model calls any tools
and replies, with the transcripts and turn ends that Live sends. Audio goes up all the time in
20 ms chunks, and down in 40 ms chunks. There are two workloads.

    audio        Every turn calls a no-op tool. A reply lasts 3 s, and comes in real time.
    realistic    Every other turn looks up 2 kB, and once a minute the caller agrees to a refund.
                 A reply lasts 2.4 s, and comes in 0.6 s with its transcript word by word.

meantime-openai holds the call on the Realtime protocol, and every other contestant on Live.
meantime-joined and meantime-unjoined run only when named. They join all or none of the caller's
chunks in fours, where meantime joins those of a quiet line.

Each contestant runs alone, in a new process on uvloop. It holds one call to warm up, and then
starts the rest evenly through a turn. Measuring begins when all are up.

    CPU          the process's, in all threads, with the microphone and player that all share
    Memory       resident growth from after the warm-up to the end of measuring, over the calls
    Tool         at the server, from sending a lookup to receiving its result
    Write        the same, for the call that makes a refund after the caller's yes
    Up           from a chunk being due at the microphone to its arrival at the server
    Speech up    the same, for only the chunks in which the caller speaks
    Down         from the server sending a turn's first audio to its arrival at the player
    Stalls       silence in mid-speech, in a player that starts 80 ms after that first audio
    Delivered    the share of audio that arrived by 2 s after the last turn, in the worse direction
    Lookups      and Writes count the right answers, to show that all did the same work
    Import       of all that the contestant's program needs, after asyncio

Down and Stalls are what a listener would notice, so pacing the rest of a turn costs nothing.
Calls reuse what the warm-up freed, so Memory reads low unless there are many.
Delays are pooled over the rounds, and other figures are the median round's. Each module in
`contestants` says how it is configured. None includes a transport to the caller.
"""
