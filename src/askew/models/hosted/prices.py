"""What a hosted model costs, from the table that ships with `genai-prices`."""

from contextlib import suppress
from typing import Any

from genai_prices import Usage, calc_price

from askew.models.hosted.endpoint import Endpoint
from askew.models.protocols import Price

# Few enough that no long-context rate applies.
TOKENS = 1000


def list_price(endpoint: Endpoint, model: str, *, batch: bool) -> Price | None:
    """None where it is unknown. A server of the user's may be a gateway to the vendor."""
    where: dict[str, Any] = (
        {"provider_api_url": endpoint.url} if endpoint.service else {"provider_id": endpoint.vendor}
    )
    context: Any = {"processing": "batch"} if batch else None
    with suppress(LookupError):
        usage = Usage(input_tokens=TOKENS, output_tokens=TOKENS)
        found = calc_price(usage, model, price_context=context, **where)
        rates = [float(cost) * 1e6 / TOKENS for cost in (found.input_price, found.output_price)]
        if any(rates):
            kind = "batch" if batch else "list"
            return Price(rates[0], rates[1], f"{found.provider.name}'s {kind} price")
    return None
