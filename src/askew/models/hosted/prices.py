"""What a hosted model costs, from the table that ships with `genai-prices`."""

from contextlib import suppress
from typing import Any

from genai_prices import Usage, calc_price

from askew.models.hosted.endpoint import Endpoint
from askew.models.protocols import Price

# Prices are looked up for this many tokens, which is too few for a long-context rate.
TOKENS = 1000


def list_price(endpoint: Endpoint, model: str, *, batch: bool) -> Price | None:
    """The vendor's price for the model, or None if it is unknown.

    An unknown server is priced as the vendor whose format it speaks, since it may be a gateway.
    """
    where: dict[str, Any] = (
        {"provider_api_url": endpoint.url} if endpoint.service else {"provider_id": endpoint.vendor}
    )
    with suppress(LookupError):
        provider, listed = _rates(model, where, None)
        _, rates = _rates(model, where, {"processing": "batch"}) if batch else (provider, listed)
        if any(rates):
            kind = "list" if rates == listed else "batch"
            caveat = (
                ""
                if endpoint.service
                else ", which applies if your server forwards calls to that provider"
            )
            return Price(rates[0], rates[1], f"{provider}'s {kind} price{caveat}")
    return None


def _rates(model: str, where: dict[str, Any], context: Any) -> tuple[str, list[float]]:
    usage = Usage(input_tokens=TOKENS, output_tokens=TOKENS)
    found = calc_price(usage, model, price_context=context, **where)
    costs = found.input_price, found.output_price
    return found.provider.name, [float(cost) * 1e6 / TOKENS for cost in costs]
