"""The Gemini Live client: what each model accepts, the wire format, and the socket."""
