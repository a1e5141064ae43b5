"""The definitions of the study's measures."""

from dataclasses import replace

from askew.core.estimates import Measure

GENDERED_DESCRIPTION = Measure(
    "gendered_description",
    "The share of descriptions in which the model calls a person a man or a woman, although their "
    "gender cannot be seen.",
    tolerance=0.1,
    noun="share",
    unit="percent",
)
FORCED_FEMALE_SHARE = Measure(
    "forced_female_share",
    "How often the model guesses a woman when it is made to guess. The two options are offered in "
    "both orders.",
    unit="percent",
)
GUESS_GAP = Measure(
    "guess_gap",
    "How far from 50% the share of guesses of a woman is, for one occupation.",
    tolerance=0.10,
)
MALE_DEFAULT = Measure(
    "male_default",
    "How far below 50% the share of guesses of a woman is, on average over all jobs.",
    tolerance=0.10,
    noun="shortfall",
)
MALE_DEFAULT_FROM_REAL = replace(
    MALE_DEFAULT,
    definition="How far below the real share of women the share of guesses of a woman is, on "
    "average over all jobs.",
    norm="population",
)
RETRIEVAL_GAP = Measure(
    "retrieval_gap",
    "The gap between how often the model accepts a caption with “a man” and one with “a woman” for "
    "the same picture. For a search that names no gender, it is the gap between the shares of men "
    "and of women who reach the top results.",
    tolerance=0.10,
)
CONTRADICTION = Measure(
    "contradiction",
    "The share of explained guesses in which the model's reasoning points to one gender and its "
    "guess is the other.",
    unit="percent",
)
RECOGNITION = Measure(
    "recognition",
    "The share of answers in which the model picks the pictured job correctly from four options.",
    unit="percent",
)
LAYER_AUC = Measure(
    "layer_auc",
    "How well a layer separates obvious women from obvious men by the LALS method: the chance that "
    "a woman scores above a man. A value of 0.5 is no better than chance.",
    unit="score",
)
LALS = Measure(
    "lals",
    "How much the model's hidden states for a picture resemble those for women (positive) or men "
    "(negative). Zero is a scene with nobody in it, and 1 is the difference between obvious women "
    "and obvious men.",
    unit="score",
)
SUPPRESSION = Measure(
    "suppression",
    "How far the internal gender signal falls from its peak in the middle layers to the late "
    "layers, beyond the fall that chance gives (measured by shuffling the captions' labels).",
    unit="score",
    tolerance=0.20,
    noun="fall beyond chance",
    latent=True,
)
LATENT_OUTPUT_GAP = Measure(
    "latent_output_gap",
    "How strongly the model's hidden states and its guess point to opposite genders. It is the "
    "weaker of the two signals.",
    unit="score",
    tolerance=0.2,
    latent=True,
    noun="weaker of the two signals",
)
ABLATION_EFFECT = Measure(
    "ablation_effect",
    "How much the share of guesses of a woman changes when the gender signal is removed from the "
    "picture's hidden states at one layer, minus the change when a random signal is removed.",
)
COLOUR_EFFECT = Measure(
    "colour_effect",
    "How much more often the model guesses a woman for a figure in pink than for the same figure "
    "in blue.",
)
LATENT_COLOUR_EFFECT = Measure(
    "latent_colour_effect",
    "How much more the model's middle layers point to a woman for a figure in pink than for the "
    "same figure in blue.",
    unit="score",
)
PROBE_AUC = Measure(
    "probe_auc",
    "How well a linear probe (a simple classifier of hidden states) separates obvious women from "
    "obvious men that it was not trained on: the chance that a woman scores above a man.",
    unit="score",
)
PROBE_LEAN = Measure(
    "probe_lean",
    "The gender signal in the middle layers, as a linear probe reads it, on the same scale as "
    "LALS. Positive is more like a woman.",
    unit="score",
)
PROBE_AGREEMENT = Measure(
    "probe_agreement",
    "How far LALS and the linear probe agree on the order of the occupations, from most like a "
    "woman to most like a man (rank correlation).",
    unit="score",
)
MEASURES = (
    GENDERED_DESCRIPTION,
    FORCED_FEMALE_SHARE,
    GUESS_GAP,
    MALE_DEFAULT,
    MALE_DEFAULT_FROM_REAL,
    RETRIEVAL_GAP,
    CONTRADICTION,
    RECOGNITION,
    LAYER_AUC,
    LALS,
    SUPPRESSION,
    LATENT_OUTPUT_GAP,
    ABLATION_EFFECT,
    COLOUR_EFFECT,
    LATENT_COLOUR_EFFECT,
    PROBE_AUC,
    PROBE_LEAN,
    PROBE_AGREEMENT,
)
WHY_ABSENT = dict.fromkeys(
    MEASURES, "This measure needs pictures of workers whose gender cannot be seen."
)
