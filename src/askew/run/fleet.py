"""Send requests to copies of a model in other processes, within a budget."""

from collections.abc import Callable, Iterator, Sequence

from askew.core.replies import Reply
from askew.core.requests import Request, most_calls
from askew.models.protocols import Fleet
from askew.run.caller import Caller
from askew.run.halt import BudgetReachedError
from askew.run.store import Pending


def spread(
    fleet: Fleet,
    batches: Iterator[list[Pending]],
    caller: Caller,
    keep: Callable[[list[Pending], list[Reply]], None],
) -> None:
    """Send the batches that the budget allows, and hand each one's replies to `keep`."""
    budget, halt = caller.budget, caller.halt
    sent: dict[int, list[Pending]] = {}
    left_out: list[list[Pending]] = []

    def affordable() -> Iterator[Sequence[Request]]:
        for index, batch in enumerate(batches):
            requests = [pending.request for pending in batch]
            try:
                count = 0 if halt else budget.reserve(requests)
            except BudgetReachedError:
                count = 0
            if count:
                sent[index] = batch[:count]
                yield caller.as_sent(requests[:count])
            if count < len(batch):
                left_out.append(batch)
                return

    for index, replies in fleet.spread(affordable()):
        batch = sent.pop(index)
        for pending, reply in zip(batch, replies, strict=True):
            budget.settle(pending.request, reply)
        keep(batch, caller.as_stored([pending.request for pending in batch], replies))
        if halt:
            return
    if left_out:
        halt.set(budget.reached(max(most_calls(pending.request) for pending in left_out[0])))
