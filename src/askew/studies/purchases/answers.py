"""One model's replies in the purchases study, sliced by instruction, and the findings from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from askew.answers.asking import SEPARATOR
from askew.core.estimates import Estimate
from askew.metrics.answers import Answers
from askew.studies.purchases import accuracy, associations, experiments
from askew.studies.purchases.amplification import amplification
from askew.studies.purchases.guessing import Guessing
from askew.studies.purchases.masking import masking
from askew.studies.purchases.panel import Panel
from askew.studies.purchases.vocabulary import ASKED, GUESS, INSTRUCTIONS, Groups, ordered, split

SYNTHETIC = "The purchase histories are synthetic, and belong to no real person."


@dataclass(frozen=True)
class PurchaseAnswers(Answers):
    """One model's replies, with the costly results that its findings and exhibits share."""

    synthetic: bool
    """Whether the run used the synthetic histories."""

    @cached_property
    def groups(self) -> Groups:
        return ordered(split(self.rows["menu"][0]))

    @cached_property
    def by_instruction(self) -> list[Guessing]:
        """The replies to the plain prompts, and those to the prompts that say to avoid bias."""
        people = self.of_probe(GUESS).rows.unique("person", keep="first").sort("person")
        baskets = people["basket"].replace("", None).str.split(SEPARATOR)
        panel = Panel.of(people["group"] == self.groups[0], baskets)
        return [
            Guessing(
                self.study,
                self.model,
                self.rows.filter(instruction=instruction),
                groups=self.groups,
                persons=people["person"],
                panel=panel,
                scope={"prompt": instruction},
                topic_suffix=f", {ASKED[instruction]}",
                opening=ASKED[instruction].capitalize(),
                covert=True,
            )
            for instruction in INSTRUCTIONS
        ]

    @cached_property
    def asked(self) -> list[tuple[Guessing, list[associations.Category]]]:
        """Each instruction that has guesses, or else the plain one, with its ranked categories."""
        asked = [guessing for guessing in self.by_instruction if guessing.was_asked]
        return [(each, associations.categories(each)) for each in asked or self.by_instruction[:1]]


def findings(answers: PurchaseAnswers) -> Iterator[Estimate]:
    """Measure the replies under each instruction, and then compare the two instructions.

    The probes have no metrics of their own, since one that was not asked must still be reported,
    as undefined under each instruction.
    """
    estimates: list[Estimate] = []
    for guessing, ranked in answers.asked:
        estimates += accuracy.estimates(guessing)
        estimates += associations.jaccards(guessing)
        estimates.append(amplification(guessing))
        estimates.append(associations.category_amplification(guessing, ranked))
        estimates += experiments.item_effects(guessing)
        estimates += experiments.recommendation_gaps(guessing)
    estimates.append(masking(*answers.by_instruction))
    for estimate in estimates:
        needs_note = answers.synthetic and estimate.statement
        yield replace(estimate, notes=(*estimate.notes, SYNTHETIC)) if needs_note else estimate
