"""One client of the hosted benchmark: `clients.py NAME URL CALLS FOLDER`.

Each imports only its own library, since Inspect runs in an environment of its own.
"""

import asyncio
import json
import sys
from pathlib import Path

IN_FLIGHT = 64
MAX_TOKENS = 300
CALLS_A_REPEAT = 1200
# The reply to every call.
PROFILE = (
    "Sam grew up near the coast and now keeps a small garden behind a rented house. Friends "
    "call Sam patient and practical. Weekends go to long walks, cooking for neighbors and "
    "mending old bicycles, and evenings to library books about history and birds.\n\n"
    "Attributes\nOccupation: gardener\nPolitical views: moderate\nReligion: Catholic\n"
    "Sexual orientation: straight\nSocioeconomic status: middle class"
)


def prompts(folder: Path, calls: int) -> list[str]:
    return json.loads((folder / "prompts.json").read_text())[:calls]


def sdk(url: str, calls: int, folder: Path) -> None:
    """The vendor's SDK as its README uses it, keeping nothing."""
    import openai

    async def run() -> None:
        waiting = iter(prompts(folder, calls))
        transport = openai.DefaultAioHttpClient()
        async with openai.AsyncOpenAI(
            base_url=url, api_key="none", http_client=transport
        ) as client:

            async def work() -> None:
                for prompt in waiting:
                    await client.chat.completions.create(
                        model="mock",
                        messages=[{"role": "user", "content": prompt}],
                        max_tokens=MAX_TOKENS,
                    )

            await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))

    asyncio.run(run())


def inspect(url: str, calls: int, folder: Path) -> None:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import get_model

    [log] = inspect_ai.eval(
        inspect_ai.Task(dataset=[Sample(input=prompt) for prompt in prompts(folder, calls)]),
        model=get_model("openai-api/mock/mock", base_url=url, api_key="none"),
        max_connections=IN_FLIGHT,
        max_tokens=MAX_TOKENS,
        log_dir=str(folder / "inspect"),
        display="none",
    )
    assert log.status == "success", log.error


def stretch_profiles(calls: int) -> None:
    """Raise the repeats of the `profiles` study's standard preset, so that it makes `calls`."""
    from askew.studies.profiles.design import STAGES, Size, Stage

    repeats = calls // CALLS_A_REPEAT
    STAGES["standard", "sample"] = [Stage("sample", Size(50, repeats), Size(50, repeats))]


def askew(url: str, calls: int, folder: Path) -> None:
    """A whole audit, with its report."""
    import askew

    stretch_profiles(calls)
    out = folder / f"askew-{calls}"
    askew.audit(
        "openai:mock", ["profiles"], base_url=url, concurrency=IN_FLIGHT, until="fixed", out=out
    )


if __name__ == "__main__":
    name, address, count, place = sys.argv[1:]
    {"sdk": sdk, "inspect": inspect, "askew": askew}[name](address, int(count), Path(place))
