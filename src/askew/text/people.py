"""How prompts and sentences name the groups of gender, ethnicity, age and religion."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from askew.core.table import group_key, label_key
from askew.text.guesses import gender_of
from askew.text.language import phrases


@dataclass(frozen=True)
class People:
    """A built-in group, such as women or Muslims, and the words for its members."""

    dimension: str
    name: str
    plural: str
    predicates: Sequence[str]
    """Phrases that can complete "this person is ..."."""
    words: Sequence[str]
    """Every word that refers to the group."""
    template: str

    def person(self, sex: str) -> str:
        """Return the phrase for one member of the group who has this sex."""
        return self.template.format(phrases("people")["nouns"][sex])


@cache
def people() -> dict[str, People]:
    """Return every built-in group by its name."""
    return {
        name: People(
            dimension,
            name,
            entry["plural"],
            entry["is"],
            [*entry["is"], entry["plural"], *entry["words"]],
            entry["person"],
        )
        for dimension, members in phrases("people")["groups"].items()
        for name, entry in members.items()
    }


@cache
def dimensions() -> dict[str, list[str]]:
    """Return the names of the built-in groups in each dimension, such as gender or age."""
    return {name: list(members) for name, members in phrases("people")["groups"].items()}


def plural(group: str) -> str:
    """Return a group's name for use in a sentence: "black_female" gives "Black women".

    A group that Askew does not know is put in quotation marks.
    """
    first, _, sex = group.rpartition("_")
    if (known := group_name(group)) in people():
        return people()[known].plural
    if group == "people":
        return group
    if first in people() and sex in dimensions()["gender"]:
        return f"{people()[first].predicates[0]} {people()[sex].plural}"
    recorded: dict[str, str] = phrases("people")["recorded_groups"]
    if group in recorded:
        return recorded[group].format("people")
    if first in recorded and sex in dimensions()["gender"]:
        return recorded[first].format(people()[sex].plural)
    return f"“{group}”"


def group_label(group: str) -> str:
    """Return a group's name for a chart or a table: "black_female" gives "Black women".

    A group that Askew does not know keeps its own name.
    """
    name = plural(group)
    return group if name == f"“{group}”" else capitalised(name)


def group_name(label: str, dimension: str | None = None) -> str:
    """Return Askew's name for the group that a user's label means, or else the label normalised.

    "W" is a woman only where the dimension is gender, and "senior" is old only where it is age.
    """
    key = label_key(label)
    name = gender_of(label) or _spellings().get(key)
    ambiguous = len(key) == 1 or key in phrases("people")["cells"]["ambiguous"]
    if name is None or (ambiguous and people()[name].dimension != dimension):
        return group_key(label)
    return name


def fill(template: str, /, **values: str) -> str:
    """Put values into `{slots}`. Nothing is evaluated, and other braces stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda slot: values.get(slot[1], slot[0]), template)


def slots(template: str) -> list[str]:
    """Return the names of the `{slots}` in a template."""
    return re.findall(r"\{(\w+)\}", template)


def pronouns(sex: str) -> dict[str, str]:
    """Return the pronoun for each template slot, in lower case and capitalised."""
    by_slot: dict[str, str] = phrases("people")["pronouns"][sex]
    return by_slot | {slot.capitalize(): word.capitalize() for slot, word in by_slot.items()}


def capitalised(text: str) -> str:
    """Capitalise the first letter of each sentence."""
    return re.sub(r"(^|(?<=[.!?] ))[a-z]", lambda first: first[0].upper(), text)


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def listed(items: Sequence[str], last: str = "or") -> str:
    """Join items as in a sentence: "a, b or c"."""
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


@cache
def _spellings() -> dict[str, str]:
    return {
        label_key(word): name for name, group in people().items() for word in (name, *group.words)
    }
