"""The rules of OpenAI's Realtime protocol, over the same scripts, speech and brains as Live."""
