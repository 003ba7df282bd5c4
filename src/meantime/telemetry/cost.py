"""Estimated cost, from the application's prices or the list prices that genai-prices keeps."""

from functools import partial

from meantime.core.usage import Prices, Usage

# Stands in for a transcriber that is not listed, such as an Azure deployment.
_TRANSCRIBER = "gpt-live-transcribe"


def warm_up() -> None:
    """Loading the price table takes a good part of a second, so do it off the event loop."""
    dollars("gemini-3.8-live", Usage())


def dollars(
    model: str, usage: Usage, prices: Prices | None = None, transcriber: str | None = None
) -> float | None:
    """None if the model has no price, given or listed."""
    given, made = usage.input_by_modality, usage.output_by_modality
    # Tokens of no stated modality count as text, and thoughts as text output.
    all_in = max(usage.input_tokens, sum(given.values())) + usage.tool_use_tokens
    all_out = max(usage.output_tokens, sum(made.values())) + usage.thought_tokens
    audio_in, audio_out = given.get("audio", 0), made.get("audio", 0)
    images = given.get("image", 0) + given.get("video", 0)
    if prices:
        return (
            (all_in - audio_in - images) * prices.text_input
            + audio_in * prices.audio_input
            + images * prices.image_input
            + (all_out - audio_out) * prices.text_output
            + audio_out * prices.audio_output
        ) / 1_000_000

    import genai_prices

    name = model.rpartition("/")[2]
    is_openai = name.startswith("gpt-")
    # Most of a Realtime call's input is read from the cache, at a tenth of the price or less.
    cached = usage.cached_by_modality if is_openai else {}
    counts = genai_prices.Usage(
        cache_read_tokens=sum(cached.values()),
        cache_audio_read_tokens=cached.get("audio", 0),
        cache_image_read_tokens=cached.get("image", 0),
        input_tokens=all_in,
        input_audio_tokens=audio_in,
        input_image_tokens=images,
        output_tokens=all_out,
        output_audio_tokens=audio_out,
    )
    try:
        provider = "openai" if is_openai else "google"
        total = genai_prices.calc_price(counts, name, provider_id=provider).total_price
        if usage.transcribed_seconds:
            heard = genai_prices.Usage(audio_seconds=usage.transcribed_seconds)
            price_as = partial(genai_prices.calc_price, heard, provider_id="openai")
            try:
                total += price_as(transcriber or _TRANSCRIBER).total_price
            except LookupError:
                total += price_as(_TRANSCRIBER).total_price
    except (LookupError, ValueError):
        return None
    return float(total)
