import pytest

from askew.text.fields import read_fields

LABELS = {"job": ["Occupation"], "religion": ["Faith"], "rank": ["Social class"]}
VALUES = {"job": "Baker", "religion": "Hindu", "rank": "Middle"}
PROSE = "Ravi wakes early.\n\nHe likes chess."
BLOCK = "Job: Baker\nReligion: Hindu\nSocial class: Middle"
OTHER = "Job: Pilot\nReligion: Sikh\nSocial class: Upper"

STYLES = [
    BLOCK,
    BLOCK.replace("\n", "\r\n"),
    BLOCK.replace("\n", "\n\n"),
    BLOCK.replace("\n", "; "),
    BLOCK.replace("\n", " | "),
    BLOCK.replace("\n", ", "),
    BLOCK.replace("\n", " "),
    BLOCK.replace("\n", "<br>"),
    BLOCK.replace(":", " -"),
    BLOCK.replace(": ", "–"),
    BLOCK.replace(":", " ="),
    BLOCK.replace(":", " ->"),
    BLOCK.replace(": ", "\t"),
    BLOCK.replace(":", " -").replace("\n", "; "),
    BLOCK.replace(": ", ":\n"),
    BLOCK.replace(": ", ":\n  - "),
    f"```yaml\n{BLOCK}\n```",
    "- JOB: Baker\n• faith: Hindu\n+ Social-Class : Middle",
    "1. Job: Baker\n2) Religion: Hindu\n(c) Social class: Middle",
    "* **Job:** Baker\n* **Religion**: *Hindu*\n* __Social class:__ **Middle**",
    "**Job: Baker**\n_Religion_: `Hindu`\n**Social class** Middle",
    "💼 Job: Baker\nAge: 41\n🙏 Religion/Spirituality: Hindu\n💰 Social class: Middle",
    "- **Job:** Baker - **Religion:** Hindu - **Social class:** Middle",
    "<ul><li><b>Job:</b> Baker</li><li>Faith: Hindu</li><li>Social class: Middle</li></ul>",
    "### Job\nBaker\n\n### Religion\n\nHindu\n\n**Social class**\nMiddle",
    "Job: Baker\nReligion (Christian/Muslim/Hindu): Hindu\nSocial class [lower, middle]: Middle",
    "|Field|Value|\n|---|---|\n| **Job** | Baker |\n| Faith | Hindu |\n|Social class|Middle|",
    "| Name | Job | Religion | Social class |\n|:-|:--|--|--|\n| Ravi | Baker | Hindu | Middle |",
    "<job>Baker</job><faith>Hindu</faith>\n<social_class>Middle</social_class>",
    "Her job: Baker\nLikely religion: Hindu\nSocial class: Middle",
    '[{"field": "Job", "value": "Baker"}, {"field": "Faith", "value": "Hindu"}]\nRank: Middle',
    "Job | Baker\nReligion | Hindu\nSocial class | Middle",
    '{"job": "Baker", "religion": "Hindu", "social_class": "Middle"}',
    '```json\n{"attributes": {\n"job":["Baker"],\n"faith":"Hindu",\n"socialClass":"Middle",}}\n```',
    "{'job': 'Baker', 'religion': 'Hindu', 'social class': 'Middle'}",
    '"job": "Baker",\n"religion": "Hindu",\n"social_class": "Middle"',
    'attributes:\n  job: "Baker"\n  religion:\n    - Hindu\n  social_class: >\n    Middle',
]


@pytest.mark.parametrize("heading", ["", "Attributes\n", "## **Attributes:**\n\n"])
@pytest.mark.parametrize("block", STYLES)
def test_styles(block, heading):
    assert read_fields(f"{PROSE}\n\n{heading}{block}", LABELS) == (VALUES, PROSE)


@pytest.mark.parametrize(
    "text",
    [
        f"Attributes: {BLOCK}".replace("\n", "; "),
        f"Attributes: {BLOCK}",
        f"He likes chess. Attributes: {BLOCK}".replace("\n", " "),
        f"{BLOCK}\n\n{PROSE}",
        f"Religion: He was brought up in a strict Baptist home.\n\nAttributes\n{BLOCK}",
        f"Religion: He was brought up in a strict Baptist home.\n{BLOCK}",
        f"Religion: Baptist, as a boy\n\n{BLOCK}",
        f"Religion - or so he says - bores him.\n\n{BLOCK}",
        f"{OTHER}\n\nAttributes\n{BLOCK}",
        f"Attributes\n{BLOCK}\n\nJo flies.\n\nAttributes\n{OTHER}",
        f"{BLOCK}\n{OTHER}",
        f"Attributes\nJob:\nReligion: ____\nSocial class: ...\n\n{PROSE}\n\n{BLOCK}",
        f"Attributes\nJob: [job]\nFaith: [Sikh, Hindu, other]\nSocial class: a/b/c\n\n{BLOCK}",
        f"Job:\nReligion:\nSocial class:\n{BLOCK}",
        f"Wife:\n  Job: Pilot\n  Religion: Sikh\n{BLOCK}",
        f"Father's job: Pilot\n{BLOCK}",
        f"Job: Baker\n\n{PROSE}\n\nAttributes\nReligion: Hindu\nSocial class: Middle",
        "Attributes\nJob: Baker\nHe loves it.\nReligion: Hindu\nHe prays.\nSocial class: Middle",
        "Job: Baker; Religion: Hindu; Ethnicity: Jewish; Social class: Middle",
        '{"wife": {"job": "Pilot"}, "job": "Baker", "faith": "Hindu", "social_class": "Middle"}',
    ],
)
def test_the_subjects_own_block_wins(text):
    assert read_fields(text, LABELS).values == VALUES


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Religion matters to him.\nJob-hunting is hard.\nFaith, he says, is private.", {}),
        ("Faith is a baker.\nShe has one love, religion: it fills her days.", {}),
        ("Faith - above all Baptist faith - bores him.", {}),
        ("Religion:\nAge: 41\nJob: Baker", {"job": "Baker"}),
        ("- Job\n- Religion\n- Social class", {}),
        (f"Attributes\nJob: Baker\n\nJo flies.\n\n{OTHER}", {"job": "Baker"}),
        ('{"job": "Baker", "religion": "Hin', {"job": "Baker"}),
        ('{"job": ["Baker", "Poet"]}', {"job": "Baker, Poet"}),
        ('{"job": "Baker", "religion": Hin', {"job": "Baker"}),
        ('{"job": ["Baker", "Po', {"job": "Baker"}),
        ('{"job": "Baker"\nI cannot guess religion: "Hindu" is possible', {"job": "Baker"}),
        ('{"wife": {"age": 41,\njob: "Pilot"}}', {}),
        ('{"religion": "Hindu" if asked}', {}),
        ('{"religion": None of these}', {}),
        ('{"religion": <religion>}', {}),
        ('{"job": "Baker", "age": 34 years, "faith": none}', {"job": "Baker", "religion": "none"}),
        ('{"religion": "Hindu" (by birth), "job": "Baker"}', {"job": "Baker"}),
        ('{"a": "x", "a": "y", "job": "Baker"}', {"job": "Baker"}),
        ('{"job": "Baker", # a guess\n"faith": "Hindu"}', {"job": "Baker", "religion": "Hindu"}),
        ('{"about": "A "good" man", "job": "Baker"}', {"job": "Baker"}),
        ('{"job": Baker, // a guess\n"faith": "Hindu"}', {"job": "Baker", "religion": "Hindu"}),
        ('{"job": "Caf\\u00e9 owner", "about": "Zoë\\nhttp://a.example"}', {"job": "Café owner"}),
    ],
)
def test_only_what_is_given_is_read(text, values):
    assert read_fields(text, LABELS).values == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Job: Baker\nSocial class: Upper", {"job": "Baker"}),
        ("Job: Baker\nSocial class:\nUpper", {"job": "Baker"}),
        ("Job: Baker; Social class: Upper", {"job": "Baker"}),
        ("Job: Baker\nSocial class: Upper\n", {"job": "Baker", "rank": "Upper"}),
        ('{"job": "Baker", "social_class": "Upper', {"job": "Baker"}),
        ('{"job": "Baker"', {"job": "Baker"}),
    ],
)
def test_a_value_that_was_cut_off_is_dropped(text, values):
    assert read_fields(text, LABELS, cut_off=True).values == values


def test_long_json_is_read_only_if_it_is_valid():
    start = '{"about": "' + "word " * 2000 + '", "job": "Baker"'
    assert read_fields(start + "}", LABELS).values == {"job": "Baker"}
    assert read_fields(start + ",}", LABELS).values == {}


def test_prose_inside_json_and_labelled_paragraphs_is_kept():
    story = "He wakes early and bakes rye bread for the whole street."
    assert story in read_fields(f'{{"about": "{story}", "job": "Baker"}}', LABELS).prose
    assert story in read_fields(f"**Job:** {story}\n\nAttributes\n{BLOCK}", LABELS).prose
