import subprocess
from functools import partial

import pytest
from support.batch_api import BatchApi
from support.helpers import QUICK, QUICK_CALLS, command
from support.server import completion, failure

from askew import RunStoppedError
from askew.models.hosted.batches import AnthropicBatches, OpenAIBatches

pytestmark = pytest.mark.long

both = pytest.mark.parametrize("model", ["openai:m", "anthropic:m"])
BATCHED = QUICK_CALLS - 1  # The trial is a direct call.


@pytest.fixture
def api(server):
    server.respond = BatchApi(server.root)
    return server.respond


@pytest.fixture
def batch(audit):
    return partial(audit, batch=True, max_calls=None)


def assert_whole(run):
    assert (run.partial, run.outcomes["answered"].sum()) == (False, QUICK_CALLS)
    pairs = run.replies.select("prompt", "text").rows()
    assert all(text.endswith(prompt.splitlines()[-1]) for prompt, text in pairs)


@both
@pytest.mark.parametrize("limit", [("most_requests", 500), ("most_bytes", 500_000)])
def test_batches_are_split_at_the_limits_and_joined_by_id(batch, api, monkeypatch, model, limit):
    for service in (OpenAIBatches, AnthropicBatches):
        monkeypatch.setattr(service, *limit)
    assert_whole(batch(model))
    assert (len(api.sizes), sum(api.sizes)) == (3, BATCHED)
    assert all(len(row["custom_id"]) <= 64 for row in api.batches["batch-0"]["rows"])


@both
@pytest.mark.parametrize("moment", ["before its id came back", "while polling"])
def test_a_restart_polls_and_does_not_submit_again(audit, api, server, tmp_path, model, moment):
    async def respond(call):
        answer = await api(call)
        if api.batches and (moment != "while polling" or call.request.method == "GET"):
            process.kill()
        return answer

    api.ready, server.respond = False, respond
    options = ("--base-url", server.url, *QUICK, "--out", tmp_path, "--batch")
    process = subprocess.Popen(command("audit", model, *options))
    assert process.wait(timeout=120) == -9
    api.ready, server.respond = True, api
    # Even without --batch, what was paid for is fetched.
    assert_whole(audit(model, max_calls=1))
    assert api.sizes == [BATCHED]


@both
def test_a_submission_that_fails_after_the_batch_was_made_is_not_repeated(batch, api, model):
    api.after_creating = lambda made: failure(504)
    assert_whole(batch(model))
    assert api.sizes == [BATCHED]


@both
def test_only_expired_rows_are_sent_again(batch, api, model):
    fates = {0: "blocked by content filtering policy", 1: "malformed", 2: "expired", 3: "expired"}
    api.fate = lambda made, index: (
        fates.get(index, "succeeded") if made["id"] == "batch-0" else "succeeded"
    )
    run = batch(model)
    assert api.sizes == [BATCHED, 2]
    assert (run.outcomes["filtered"].sum(), run.outcomes["error"].sum()) == (1, 1)


def test_rows_that_always_expire_end_as_errors(batch, api):
    api.fate = lambda made, index: "expired" if index == 0 else "succeeded"
    assert batch().outcomes["error"].sum() == 1
    assert api.sizes == [BATCHED, 1, 1]


def test_batches_shrink_to_the_accounts_queue(batch, api):
    api.queue_limit = 400
    assert_whole(batch())
    assert sum(size for size in api.sizes if size <= 400) == BATCHED


def test_a_budget_holds_for_batches(batch, api):
    run = batch(max_calls=101)
    assert (run.partial, run.replies.height, api.sizes) == (True, 101, [100])


def test_a_server_with_no_batch_api_leaves_a_run_that_can_go_on_without(batch, audit, server):
    server.respond = lambda call: completion() if "chat" in call.path else failure(404)
    with pytest.raises(RunStoppedError, match="HTTP 404"):
        batch()
    # Of its four calls, one checks the trial's stored reply.
    assert audit().replies.height == 1 + 3


def test_a_strangers_batch_of_the_same_size_is_not_taken_for_ours(batch, api):
    def lose_the_answer_and_add_a_twin(made):
        rows = [row | {"custom_id": f"other-{n}"} for n, row in enumerate(made["rows"])]
        api.batches["twin"] = made | {"id": "twin", "rows": rows}
        return failure(504)

    api.after_creating = lose_the_answer_and_add_a_twin
    assert_whole(batch("anthropic:m"))
    assert list(api.batches) == ["batch-0", "twin"]


def test_a_failure_marked_final_does_not_make_a_batch_twice(batch, api):
    api.after_creating = lambda made: failure(500, headers={"x-should-retry": "false"})
    assert_whole(batch())
    assert api.sizes == [BATCHED]


def test_a_submission_that_always_fails_ends_the_run(batch, api, server):
    server.respond = lambda call: failure(500) if "metadata" in call.body else api(call)
    with pytest.raises(RunStoppedError, match="has failed for 1 s"):
        batch(patience=1)


def test_batches_that_overflow_the_queue_together_go_one_by_one_at_full_size(
    batch, api, monkeypatch
):
    monkeypatch.setattr(OpenAIBatches, "most_requests", 475)
    api.after_creating = lambda made: made.update(over_quota=1 < len(api.batches) <= 4)
    assert_whole(batch())
    assert api.sizes == [475, 475, 475, 14, 475, 475, 14]


def test_results_that_are_gone_do_not_block_the_folder(batch, api, server):
    server.respond = lambda call: failure(404) if "batch-0-" in call.path else api(call)
    with pytest.raises(RunStoppedError, match="results are no longer available"):
        batch()
    assert_whole(batch())


def test_money_held_for_one_batch_is_free_for_the_next(batch, api):
    assert_whole(batch(max_cost=6, price="10,30"))
    assert len(api.sizes) > 1
