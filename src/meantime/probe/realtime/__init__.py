"""The probe's checks of OpenAI Realtime."""
