import asyncio
import struct

from meantime import events

SECONDS_PER_CHARACTER = 0.05


class FakeTTS:
    """Gives each text a level of its own, so that what was played can be read from the audio."""

    def __init__(self, seconds=0.2):
        self.seconds, self.error = seconds, None
        self.asked = []
        self._texts = []

    async def __call__(self, text, language):
        self.asked.append((text, language))
        await asyncio.sleep(self.seconds)
        if self.error:
            raise self.error
        if text not in self._texts:
            self._texts.append(text)
        level = struct.pack("<h", 20_000 + self._texts.index(text))
        return level * round(24_000 * SECONDS_PER_CHARACTER * len(text))

    def heard(self, line):
        """The texts that began to play, in order."""
        found, last = [], None
        for audio in line.of(events.Audio):
            number = struct.unpack_from("<h", audio.pcm, len(audio.pcm) - 2)[0] - 20_000
            text = self._texts[number] if 0 <= number < len(self._texts) else None
            found += [text] if text and text != last else []
            last = text
        return found


def longest_without_speech(line, start, end):
    longest, quiet_from, playing_until = 0.0, start, 0.0
    for audio in line.of(events.Audio):
        begins = max(playing_until, audio.at)
        playing_until = begins + len(audio.pcm) / 48_000
        if audio.speech and start <= begins < end:
            longest, quiet_from = max(longest, begins - quiet_from), playing_until
    return max(longest, end - quiet_from)
