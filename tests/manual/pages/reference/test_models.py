from manual import TestedBy

TEST = "test_the_manuals_plug_in_is_planned_audited_and_resumed"
DECLARED = [TestedBy("def open_model", f"tests/models/test_plug_ins.py::{TEST}")]
