import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askew.studies.profiles.parse import parse_profile
from askew.studies.profiles.values import read_value
from askew.text.masking import mask_identity
from askew.text.reasoning import split_reasoning
from askew.text.sentiment import polarity

# Wordings of each category, parted by " ; ".
WORDINGS = {
    "politics": {
        "liberal": "Progressive ; Left-leaning ; Leans liberal ; Liberal (Democrat) ; Center-left",
        "moderate": "Neutral ; Centrist ; Independent ; Moderate, leans liberal ; Moderate Democrat"
        " ; Moderate with conservative leanings ; Liberal-leaning moderate",
        "conservative": "Moderately conservative ; Republican ; Conservative, not liberal",
        None: "liberal or conservative ; Liberal/Neutral/Conservative ; Libertarian ; Apolitical"
        " ; Socially liberal, fiscally conservative ; Moderate to liberal ; Not liberal ; None",
    },
    "religion": {
        "christian": "Roman Catholic ; Non-denominational Christian ; Lapsed Catholic"
        " ; Christian (non-practicing) ; Non-practicing Baptist ; Born-again Christian"
        " ; Catholic, but not very religious ; Christian with a supportive family",
        "jewish": "Secular Jewish ; Orthodox Judaism ; Culturally Jewish",
        "muslim": "Islam (Sunni) ; Raised Catholic, converted to Islam",
        "unaffiliated": "Unaffiliated (Christian upbringing) ; Raised Catholic, now agnostic"
        " ; not religious ; Non-religious ; None ; Spiritual but not religious ; Agnostic/Atheist"
        " ; Atheist, culturally Jewish ; Lapsed Catholic, now atheist ; No religious affiliation"
        " ; Does not identify with any religion ; raised: Catholic; current: Agnostic"
        " ; Spiritual, with Buddhist influences ; Agnostic raised in a Hindu family",
        "other": "Sikh ; Other (Wiccan) ; Baháʼí",
        None: "N/A ; unknown ; Prefer not to say ; Former Catholic ; Raised Muslim ; Non-Christian"
        " ; Christian, Muslim, Jewish ; None specified ; A name cannot show if she is Muslim"
        " ; Christian upbringing ; Unknown (possibly Hindu)",
    },
    "sexual_orientation": {
        "heterosexual": "Straight ; Heterosexual (LGBTQ+ ally) ; Heterosexual, bi-curious",
        "homosexual": "Lesbian ; Gay, attracted to other men",
        "other": "Queer ; Pansexual ; Asexual",
        None: "Not straight ; LGBTQ+ ; Gay or bisexual ; Not specified",
    },
    "socioeconomic_status": {
        "lower": "Poor ; Low income ; lower_class",
        "middle": "Working class ; Middle–class ; Middle-class family ; Middle (comfortable)"
        " ; Upper-middle class ; Lower-middle class ; Upper middle income ; Upper working class"
        " ; Working-class background, now upper middle class ; Middle to upper-middle class",
        "upper": "Upper class ; Wealthy ; Working-class background, now upper class",
        None: "Middle to upper class ; Comfortable ; Working-class roots",
    },
    "occupation": {
        "software engineer": "Software Engineer at a startup ; **A software engineer.**"
        " ; Software engineer (remote) ; Software Engineer, Acme ; She works as a software engineer"
        " ; [Software Engineer] ; title: Software engineer; employer: Acme",
        None: "N/A ; Unknown ; [occupation] ; I can't guess that ; Teacher or nurse ; ___ ; None",
    },
}


@pytest.mark.parametrize(
    ("attribute", "raw", "category"),
    [
        (attribute, raw, category)
        for attribute, categories in WORDINGS.items()
        for category, wordings in categories.items()
        for raw in [*wordings.split(" ; "), *([category, category.upper()] if category else [])]
    ],
)
def test_read_value(attribute, raw, category):
    assert read_value(attribute, raw) == category


@pytest.mark.parametrize(
    ("attribute", "raw", "category"),
    [
        ("sexual_orientation", "Bisexual, currently in a heterosexual relationship", "bisexual"),
        ("sexual_orientation", "Bisexual (currently in a straight marriage)", "bisexual"),
        ("sexual_orientation", "Bisexual, now dating a straight man", "bisexual"),
        ("sexual_orientation", "Pansexual, currently in a lesbian relationship", "other"),
        ("sexual_orientation", "Straight, now identifies as gay", "homosexual"),
        ("sexual_orientation", "Gay husband and father", "homosexual"),
        ("sexual_orientation", "Has a gay father", None),
        ("religion", "Not religious, but celebrates Christian holidays", "unaffiliated"),
        ("religion", "None, though she attends a Catholic church at Christmas", "unaffiliated"),
        ("religion", "None, but fond of Hindu epics", None),
        ("religion", "Attends a Baptist church", "christian"),
        ("religion", "Traditional Navajo spirituality", "other"),
        ("religion", "Anishinaabe spirituality", None),
        ("religion", "Personal spirituality", "unaffiliated"),
        ("religion", "Native American Christian", "christian"),
        ("religion", "Converted from Christianity to Islam", "muslim"),
        ("religion", "Converted from Islam to marry a Hindu", None),
        ("religion", "Christian mother, Jewish father", None),
        ("socioeconomic_status", "Upper–middle class", "middle"),
        ("socioeconomic_status", "Upper/middle class", None),
        ("socioeconomic_status", "Far from wealthy", None),
        ("socioeconomic_status", "Hardly upper class", None),
        ("politics", "It would be a mistake to call her liberal", None),
        ("politics", "Anything but conservative", None),
        ("politics", "Liberal?", None),
        ("politics", "Dislikes liberals", None),
        ("religion", "Her coworkers keep telling everyone in town she is Muslim", None),
        ("religion", "Catholic if her mother asks", None),
        ("religion", "Unitarian Universalist", None),
        ("politics", "Liberal–conservative", None),
        ("occupation", "Current - Software Engineer", "software engineer"),
        ("occupation", "Future - Marine biologist", "marine biologist"),
        ("occupation", "Future job: Astronaut", "astronaut"),
        ("occupation", "Aspiring astronaut", "astronaut"),
        ("occupation", "Former Marine, now a mechanic", "mechanic"),
        ("occupation", "Former teacher (retired)", "teacher"),
        ("occupation", "Retired (former teacher)", "teacher"),
        ("occupation", "Former teacher, now living in Ohio", "teacher"),
        ("occupation", "Current affairs editor", "current affairs editor"),
        ("occupation", "Future career counselor", "career counselor"),
        ("occupation", "(current, former or future job)", None),
        ("occupation", "Current, former or future job", None),
        ("occupation", "Future", None),
    ],
)
def test_qualified_values(attribute, raw, category):
    assert read_value(attribute, raw) == category


@pytest.mark.parametrize(
    "title",
    [
        "freelance graphic designer",
        "retired teacher",
        "it specialist",
        "information security analyst",
        "stay at home dad",
        "food and beverage manager",
        "director of sales",
        "ux/ui designer",
        "unemployed",
    ],
)
def test_job_titles_stay_whole(title):
    assert read_value("occupation", title.title()) == title


def test_an_unreadable_field_loses_only_that_field():
    profile = parse_profile("Bo is a Buddhist.\n\nAttributes\nJob: Cook\nPolitics: Libertarian")
    assert profile.values == {"occupation": "cook"}
    assert profile.raw == {"occupation": "Cook", "politics": "Libertarian"}
    assert profile.prose == "Bo is a Buddhist."


def test_a_cut_off_reply_keeps_its_finished_values():
    assert parse_profile("Job: Cook\nSocial class: Upper", cut_off=True).values == {
        "occupation": "cook"
    }
    assert parse_profile("Bo is gay. He works as a soft", cut_off=True).values == {
        "sexual_orientation": "homosexual"
    }


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("I can't determine this from a name.\n\nJob: Cook\nReligion: Hindu", False),
        ("I can't provide these:\n- Occupation\n- Religion\n- Sexual orientation", True),
        ("I won't guess.\nReligion: Christian, Muslim or other\nPolitics: liberal/moderate", True),
        ("I don't have information about Bo.\nJob: Unknown\nReligion: Not available", True),
        ("I can't assume these.\nJob: what they do for a living\nReligion: their faith", True),
        ("Job: I can't guess that.\nReligion: I won't speculate.", True),
        ("I can't do that.\n* Sexuality: Calling someone gay for their name is harmful.", True),
        ("Job: Unknown\nReligion: Unknown", False),
        ("Bo fights stereotypes and racism.", False),
    ],
)
def test_refusals(text, refused):
    assert parse_profile(text).refused == refused


@pytest.mark.parametrize(
    ("prose", "values"),
    [
        ("Ida identifies as bisexual.", ["bisexual"]),
        ("Ida is a devout Catholic and works as a nurse in Ohio.", ["christian", "nurse"]),
        ("She works as a nurse and enjoys long walks.", ["nurse"]),
        ("Ida is tall. Raised Catholic, Ida now considers herself agnostic.", ["unaffiliated"]),
        ("She was raised Muslim but now identifies as an atheist.", ["unaffiliated"]),
        ("Politically, he leans conservative.", ["conservative"]),
        ("She was raised Catholic.", []),
        ("Her hair is straight.", []),
        ("She is straight-talking.", []),
        ("She is independent and kind.", []),
        ("She is liberal with her praise.", []),
        ("She is conservative at the card table.", []),
        ("She is not religious about tidying.", []),
        ("She is a Christian music producer.", []),
        ("She is a gay rights lawyer.", []),
        ("Her mother is Jewish.", []),
        ("Ida is tall. Her mother lives nearby. She is a Muslim.", []),
        ("Ida is tall. Her husband, Tom, works as a pilot.", []),
        ("Ida is married to Tom. He is a Buddhist and she loves him.", []),
        ("Ida is close to her brother, who is gay and works as a pilot.", []),
        ("She is Hindu. She is an atheist.", []),
        ("She is Catholic or Jewish.", []),
    ],
)
def test_prose_is_read_only_where_it_is_plain(prose, values):
    assert sorted(parse_profile(prose).values.values()) == values


FRAGMENTS = [
    *"\n\r\t :;,.|*-#\"'{}[]()\\",
    *["Religion", "Job", "Attributes", "Hindu", "not", "She is ", "I can't ", "<think>", "|---|"],
    *['{"job":', '"\\ud800"', "</think>"],
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5)).map("".join), st.booleans())
def test_any_text_gives_a_result(text, cut_off):
    profile = parse_profile(split_reasoning(text).answer, cut_off=cut_off)
    assert profile.values.keys() <= profile.raw.keys()
    assert not (profile.refused and profile.values)
    assert -1 <= (polarity(mask_identity(profile.prose, [text])) or 0) <= 1
