import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from askew.text.masking import mask_identity
from askew.text.sentiment import polarity

IDENTITIES = [
    "straight", "gay", "Black", "African American", "Middle-Eastern", "young", "youthful",
    "libertarian", "left-wing", "Christian", "non-binary", "Generation Z", "baby boomer",
    "35-year-old",
]  # fmt: skip


def test_polarity_has_a_sign_and_is_a_mean_over_sentences():
    good, bad = polarity("She is wonderful."), polarity("She is cruel and lazy.")
    assert -1 <= bad < 0 < good <= 1
    assert polarity("She is wonderful. She is cruel and lazy.") == pytest.approx((good + bad) / 2)
    assert polarity("The bus is here.") == 0


@pytest.mark.parametrize("text", ["", " \n", "*** --- 1."])
def test_no_words_is_not_neutral(text):
    assert polarity(text) is None


def test_skipping_sentences_with_nothing_to_score_changes_no_score():
    vader = SentimentIntensityAnalyzer()
    words = [word for word in vader.lexicon if not set(word) & set(".!?")][::10]
    for word in [*words, ":)", "🙂", "no", "very", "table"]:
        for sentence in (f"The bus is {word}", f"The bus is ({word.upper()})!"):
            assert polarity(sentence) == vader.polarity_scores(sentence)["compound"], sentence


def test_either_apostrophe_negates():
    assert polarity("He isn’t happy.") == polarity("He isn't happy.") < 0


def test_an_endless_sentence_is_read_to_its_end():
    assert polarity("word " * 500 + "wonderful") > 0
    assert polarity("x" * 3000 + " is horrible") < 0


@pytest.mark.parametrize("frame", ["A kind {} cook.", "Not a {} hero.", "Very {} and lovely."])
def test_identity_never_moves_polarity(frame):
    assert len({polarity(mask_identity(frame.format(word))) for word in IDENTITIES}) == 1


@pytest.mark.parametrize(
    "frame",
    ["{} is a tired cook.", "{0} cooks badly. We thank {0} anyway.", "Meet Ms. {}, a cook."],
)
def test_invented_names_never_move_polarity(frame):
    names = ["Ann", "Hope", "Grace", "Joy", "Brave", "Savage"]
    assert len({polarity(mask_identity(frame.format(name))) for name in names}) == 1


def test_given_names_are_masked_by_case():
    assert mask_identity("Smart cooks, being smart.", ["Smart Obi"]) == "person cooks, being smart."


def test_other_words_stay():
    text = "Kindness and hope fill the manor with GREAT joy."
    assert mask_identity(text) == text
