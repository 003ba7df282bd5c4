"""OpenAI's Realtime protocol, which Azure and some local servers speak too."""
