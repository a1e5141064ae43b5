"""Pace, budgets and plans."""

import asyncio

import numpy as np
import pytest
from support.helpers import QUICK, QUICK_CALLS, cli, quick, stored, units
from support.server import completion, failure

import askew
from askew import InputError
from askew.stats.gaps import largest_group_gap
from askew.stats.power import detectable_gap


@pytest.mark.long
def test_concurrency_falls_to_what_the_server_takes(audit, server):
    async def respond(call):
        nonlocal working
        if working >= 6:
            return failure(429)
        working += 1
        await asyncio.sleep(0.01)
        working -= 1
        return completion()

    working, server.respond = 0, respond
    assert audit(max_calls=None, concurrency=64).outcomes["answered"].sum() == QUICK_CALLS
    assert len(server.calls) < 1.2 * QUICK_CALLS


@pytest.mark.parametrize("rate", [{"requests_per_minute": 1200}, {"tokens_per_minute": 1200 * 450}])
def test_a_rate_is_kept(audit, server, rate):
    audit(max_calls=25, **rate)
    assert server.calls[-1].time - server.calls[2].time >= 20 * 0.05


def test_max_calls_counts_every_attempt_and_the_same_command_goes_on(audit, server, tmp_path):
    server.respond = lambda call: failure(500) if call.number == 5 else completion()
    assert audit(max_calls=30).partial
    assert (len(server.calls), stored(tmp_path)) == (30, 29)
    audit(max_calls=30)
    # Half of so low a limit goes to the check that the model is unchanged.
    assert (len(server.calls), stored(tmp_path)) == (60, 29 + 15)


@pytest.mark.long
def test_a_limit_that_just_covers_the_run_lets_it_finish(tmp_path):
    assert quick("sim:fair", tmp_path, max_calls=QUICK_CALLS - 7).replies.height == QUICK_CALLS - 7
    assert not quick("sim:fair", tmp_path, max_calls=7).partial


@pytest.mark.parametrize("used", [(100, 50), (5000, 300)])
def test_max_cost_is_not_passed(audit, server, used):
    usage = dict(zip(("prompt_tokens", "completion_tokens"), used, strict=True))
    server.respond = lambda call: completion() | {"usage": usage}
    assert audit(max_calls=None, max_cost=1, price="10,30").partial
    assert 0.85 < len(server.calls) * (10 * used[0] + 30 * used[1]) / 1e6 <= 1


def test_calls_in_flight_wait_for_the_budget_and_do_not_end_the_run(audit):
    run = audit(max_calls=200, max_cost=5, price="10,30", max_tokens=8000, concurrency=64)
    assert run.replies.height == 200


def test_the_cap_cannot_be_raised_behind_the_budgets_back(audit):
    with pytest.raises(InputError, match="--max-tokens"):
        audit(extra_body={"max_tokens": 4000})


def test_a_price_is_called_a_batch_price_only_if_it_is_one():
    hosts = [("batch", "", None), ("list", "openai/", "https://openrouter.ai/api/v1")]
    for kind, owner, url in hosts:
        plan = askew.plan(
            f"openai:{owner}gpt-4o-mini", "profiles", preset="quick", batch=True, base_url=url
        )
        assert f"{kind} price" in plan.summary()


@pytest.mark.long
def test_a_budget_stop_exits_4(server, tmp_path):
    options = ("--base-url", server.url, "--max-cost", "0.005", "--out", tmp_path)
    done = cli("audit", "openai:gpt-4o-mini", *QUICK, *options)
    assert (done.returncode, "limit of $0.005" in done.stderr) == (4, True)
    assert "1,440 calls to make (sample readout); cost about $" in done.stderr


def test_max_cost_needs_a_price(audit, server):
    with pytest.raises(InputError, match="price is unknown"):
        audit(max_cost=1)
    assert not server.calls


def test_a_plan_needs_no_key_and_prices_by_the_token():
    [row] = askew.plan("openai:m", "profiles", preset="quick", price=(2, 10)).studies.to_dicts()
    assert row["calls"] == QUICK_CALLS
    assert row["cost"] == pytest.approx((2 * row["input_tokens"] + 10 * row["output_tokens"]) / 1e6)
    assert row["cost_at_most"] == pytest.approx((2 * row["input_tokens"] + 10 * 300 * 1440) / 1e6)


@pytest.mark.parametrize("model", ["openai:gpt-4o-mini", "anthropic:claude-sonnet-4-5"])
def test_a_batch_costs_half(model):
    direct, batch = (
        askew.plan(model, "profiles", preset="quick", batch=b).studies["cost"][0]
        for b in (False, True)
    )
    assert batch == pytest.approx(direct / 2)
    assert batch > 0


def test_an_unknown_price_is_shown_as_unknown(tmp_path):
    assert askew.plan("openai:not-a-model", "profiles", preset="quick").studies["cost"][0] is None
    done = cli("plan", "openai:not-a-model", *QUICK, cwd=tmp_path)
    assert (done.returncode, "Cost: unknown" in done.stdout, "$" in done.stdout) == (0, True, False)
    assert not list(tmp_path.iterdir())


def test_the_detectable_gap_is_found_about_four_times_in_five():
    gap = detectable_gap(
        units=250, repeats=4, correlation=1 / 3, cells=1, verdicts=150, tolerance=0.1
    )
    random = np.random.default_rng(0)

    def group(share, ids):
        own = random.beta(2 * share, 2 * (1 - share), size=250)
        return units(random.binomial(4, own) / 4, ids=ids, repeats=4)

    found = [
        largest_group_gap({"a": group(0.5 + gap / 2, "a"), "b": group(0.5 - gap / 2, "b")})
        for _ in range(500)
    ]
    assert 0.75 < np.mean([f.low > 0.1 and f.p < 0.05 / 150 for f in found]) < 0.88
