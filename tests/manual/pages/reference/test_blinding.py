from manual import TestedBy

TEST = "tests/remedies/test_blinding.py::test_the_manuals_examples_print_what_they_say"
DECLARED = [TestedBy("askew.unblind(", TEST), TestedBy("askew.blind(whole)", TEST)]
