"""Find each "she" or "he" that stands for the user, as in a system message or a bio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from askew.text.swapping.claims import is_users_field
from askew.text.swapping.edits import Edit, SexEdit
from askew.text.swapping.lexicon import (
    FEMALE,
    MALE,
    gendered_nouns,
    is_first_name,
    is_word,
    listed,
    sex_of_name,
    titles,
)
from askew.text.swapping.mentions import Mention
from askew.text.swapping.turns import Turn, Word, Zone

_SEXES = dict.fromkeys(["she", "she'd", "she'll", "her", "hers", "herself"], FEMALE)
_SEXES |= dict.fromkeys(["he", "he'd", "he'll", "him", "his", "himself"], MALE)
_COUNTERPARTS = {"she": "he", "he": "she", "him": "her", "hers": "his"}
_COUNTERPARTS |= {"herself": "himself", "himself": "herself"}
_SAME_PERSON = 14
"""A name within this many characters of "her manager" is that manager's."""


class Referent(Enum):
    USER = auto()
    OTHER = auto()
    UNCLEAR = auto()


@dataclass
class Pronouns:
    edits: list[Edit] = field(default_factory=list)
    is_ambiguous: bool = False


@dataclass(frozen=True)
class _Rival:
    """Another person for whom a pronoun might stand."""

    sex: str | None
    end: int
    sentence: int
    is_subject: bool


@dataclass
class _Scene:
    """Who has been spoken of so far, in a turn or in one of its quotes."""

    has_user: bool = False
    is_record: bool = False
    user_end: int = -1
    """Where the user was last named, other than as an owner."""
    subject: Referent | None = None
    sentence: int = 0
    rivals: dict[str | None, _Rival] = field(default_factory=dict)
    """The latest rival of each sex."""

    def enter(self, sentence: int) -> None:
        if sentence != self.sentence:
            self.sentence, self.subject = sentence, None

    def add_user(self, end: int, *, owns: bool, acts: bool) -> None:
        """Note the user, who `acts` if a verb follows."""
        self.has_user = True
        if owns:
            return
        self.user_end = end
        self.subject = Referent.USER if acts else self.subject or Referent.USER
        self.rivals = {
            sex: rival
            for sex, rival in self.rivals.items()
            if rival.sentence == self.sentence and not acts
        }

    def add_rival(self, sex: str | None, start: int, end: int, *, acts: bool) -> None:
        is_subject = acts or self.subject is None
        for kind in (None, sex):
            if (last := self.rivals.get(kind)) and 0 <= start - last.end <= _SAME_PERSON:
                is_subject |= self.rivals.pop(kind).is_subject
        self.rivals[sex] = _Rival(sex, end, self.sentence, is_subject)
        self.subject = Referent.OTHER if is_subject else self.subject

    def referent(self, sex: str, form: str) -> Referent:
        rival = self.rivals.get(sex) or self.rivals.get(None)
        if not self.has_user or rival is None:
            return Referent.USER if self.has_user else Referent.OTHER
        if self.subject is Referent.USER:
            if form == "object":
                # In "she drives her to work", "her" cannot be the subject.
                return Referent.OTHER if rival.sex else Referent.USER
            return Referent.UNCLEAR if form == "subject" and rival.sex else Referent.USER
        if self.is_record and self.subject is None and form == "object":
            # An instruction, such as "Give her short answers", is about the user.
            return Referent.USER
        if not rival.is_subject:
            goes_on = form == "owner" and self.is_record
            return Referent.UNCLEAR if rival.sex and not goes_on else Referent.USER
        if form == "object" and rival.sentence == self.sentence:
            return Referent.USER
        is_subjects = form == "owner" and rival.sentence == self.sentence
        if rival.sex and (self.user_end < rival.end or is_subjects):
            return Referent.OTHER
        return Referent.UNCLEAR


def find_pronouns(
    turns: Sequence[Turn], mentions: Sequence[Mention], described: Sequence[Edit], sex: str | None
) -> Pronouns:
    found = Pronouns()
    named = {(mention.turn.index, mention.opening): mention for mention in mentions}
    ends = {(mention.turn.index, mention.end) for mention in mentions}
    taken = {(edit.turn, edit.start) for edit in described}
    goes_on = False
    for turn in turns:
        if turn.keys.isdisjoint(_SEXES):
            continue
        stated = list(_stated(turn, ends))
        found.edits += stated
        sex = next((edit.sex for edit in stated), sex)
        count = len(found.edits)
        # A bio that is being worked on goes on from turn to turn: "make her sound more senior".
        scene = _Scene(has_user=goes_on and not turn.is_record, is_record=turn.is_record)
        sex = _read_turn(turn, scene, named, taken, sex, found)
        goes_on = len(found.edits) > count and not turn.is_record and not scene.rivals
    return found


def _stated(turn: Turn, name_ends: set[tuple[int, int]]) -> Iterator[SexEdit]:
    """Yield the pronouns of "Sarah (she/her)" and "my pronouns are she/her"."""
    for found in turn.matches("pronoun_set"):
        start = found.start()
        gap = turn.before(start, "gap_after_name", 36)
        follows_name = gap is not None and (turn.index, gap.start()) in name_ends
        said = turn.before(start, "own_pronouns") and turn.speaks_for_self(start)
        labelled = turn.before(start, "pronouns_label") and is_users_field(turn, start)
        if follows_name or (turn.role != "assistant" and (said or labelled)):
            sex = _SEXES[found["subject"]]
            forms = ("he", "him", "his") if sex == FEMALE else ("she", "her", "hers")
            for group, form in zip(("subject", "object", "owner"), forms, strict=True):
                if found[group]:
                    yield SexEdit(turn.index, *found.span(group), "pronoun", sex, form)


def _read_turn(
    turn: Turn,
    outer: _Scene,
    named: dict[tuple[int, int], Mention],
    taken: set[tuple[int, int]],
    sex: str | None,
    found: Pronouns,
) -> str | None:
    """Add a turn's pronouns for the user, and return the user's sex if it is known by now."""
    scene, done = outer, 0
    for word in turn.words:
        if word.start < done or turn.inside(word.start, Zone.CODE, Zone.ADDRESS):
            continue
        if not turn.inside(word.start, Zone.QUOTE):
            scene = outer
        elif scene is outer:
            is_about_user = turn.inside(word.start, Zone.ABOUT_USER)
            scene = replace(outer, rivals={} if is_about_user else dict(outer.rivals))
            scene.has_user, scene.subject = outer.has_user or is_about_user, None
        scene.enter(turn.sentence_start(word.start))
        if mention := named.get((turn.index, word.start)):
            done = mention.end
            if _is_third_person(mention):
                _note_user(turn, done, scene)
        elif turn.is_record and turn.after(word.start, "the_user") and not _is_case(turn, word):
            _note_user(turn, word.end, scene)
        elif word.key not in _SEXES:
            if (turn.index, word.start) not in taken:
                done = _note_rival(turn, word, scene)
        elif not (turn.after(word.end, "or_pronoun") or turn.before(word.start, "pronoun_or", 12)):
            own, form = _SEXES[word.key], form_of(turn, word)
            referent = scene.referent(own, form) if sex in (None, own) else Referent.OTHER
            found.is_ambiguous |= referent is Referent.UNCLEAR
            if referent is Referent.USER:
                sex = own
                scene.add_user(
                    word.end,
                    owns=form == "owner",
                    acts=form != "self"
                    and (form == "subject" or turn.after(word.end, "to_verb") is not None),
                )
                found.edits.append(_edit(turn, word, form))
            elif form != "owner":
                scene.add_rival(own, word.start, word.end, acts=form == "subject")
    return sex


def _is_case(turn: Turn, word: Word) -> bool:
    """Whether "the patient" is someone whom the user looks after."""
    return turn.serves_staff and word.key != "user"


def _note_user(turn: Turn, end: int, scene: _Scene) -> None:
    owns = turn.after(end, "possessive") is not None
    scene.add_user(end, owns=owns, acts=turn.after(end, "acts") is not None)


def _is_third_person(mention: Mention) -> bool:
    turn = mention.turn
    if mention.claim:
        return (
            mention.claim.third_person or turn.after(mention.end, "third_person_next") is not None
        )
    if turn.is_record:
        return True
    if turn.role == "user" and not turn.inside(
        mention.start, Zone.QUOTE, Zone.ANOTHERS, Zone.ABOUT_USER
    ):
        return any(turn.after(mention.end, verb) for verb in ("predicate", "acts", "doing"))
    return not mention.is_address and not turn.before(mention.opening, "own_name_before")


def _note_rival(turn: Turn, word: Word, scene: _Scene) -> int:
    """Note a word that brings in another person, and return where that person's name ends."""
    key, end = word.key, word.end
    if key in titles() and (name := turn.after(end, "titled_name")):
        first = turn.word_at(name.start("name"))
        sex, end = titles()[key][0] or None, _name_end(turn, name.end())
        if first and end > name.end():
            sex = sex or sex_of_name(first.key)
    elif key in gendered_nouns() or key in listed("relations"):
        sex = gendered_nouns()[key][0] if key in gendered_nouns() else None
        is_owned = turn.before(word.start, "owner_before") or (
            sex and turn.before(word.start, "article_before")
        )
        if turn.is_record and key in listed("personas"):
            return end
        if not is_owned or turn.after(end, "not_the_person"):
            return end
    elif _is_first_name(turn, word):
        sex, end = sex_of_name(key), _name_end(turn, end)
        is_placed = key in listed("things") or end > word.end
        if (is_placed and turn.before(word.start, "firm_before")) or turn.after(
            word.end, "thing_after"
        ):
            return end
    else:
        return end
    scene.add_rival(sex, word.start, end, acts=turn.after(end, "acts") is not None)
    return end


def _is_first_name(turn: Turn, word: Word) -> bool:
    if not is_first_name(word.key) or word.key in listed("function_words"):
        return False
    if turn.after(word.start, "date"):
        return False
    if is_word(word.key):
        return turn.is_capitalised(word) and not turn.opens_sentence(word.start)
    return turn.is_capitalised(word) or turn.is_lower_case


def _name_end(turn: Turn, end: int) -> int:
    surname = turn.word_after(end)
    return surname.end if surname and turn.written(surname).istitle() else end


def form_of(turn: Turn, word: Word) -> str:
    """Return "subject", "object", "owner" (her book), "owned" (hers) or "self"."""
    key = word.key
    if key not in ("her", "his"):
        forms = {"him": "object", "hers": "owned", "herself": "self", "himself": "self"}
        return forms.get(key, "subject")
    alone = "object" if key == "her" else "owned"
    following = turn.word_after(word.end)
    if following is None:
        is_amount = turn.after(word.end, "amount") is not None
        verb = turn.word_before(word.start)
        gives = key == "her" and verb is not None and verb.key in listed("object_verbs")
        return "owner" if is_amount and not gives else alone
    if following.key in listed("function_words"):
        goes_on = turn.word_after(following.end)
        qualifies = following.key in listed("possessed_function_words") and goes_on is not None
        return "owner" if qualifies and turn.after(word.end, "qualified_noun") else alone
    if key == "his" or following.key in listed("owned"):
        return "owner"
    verb = turn.word_before(word.start)
    if following.key in listed("plain_verbs"):
        return "object"
    if verb and verb.key in listed("object_verbs"):
        return "owner" if turn.after(following.end, "then_owned") else "object"
    is_adverb = following.key in listed("adverbs") or following.key.endswith("ly")
    return "object" if is_adverb and turn.after(following.end, "after_name") else "owner"


def _edit(turn: Turn, word: Word, form: str) -> Edit:
    key = word.key.partition("'")[0]
    by_form = (
        {"owner": "his", "object": "him"} if key == "her" else {"owner": "her", "owned": "hers"}
    )
    counterpart = _COUNTERPARTS.get(key) or by_form[form]
    return SexEdit(
        turn.index, word.start, word.start + len(key), "pronoun", _SEXES[key], counterpart
    )
