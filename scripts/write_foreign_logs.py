"""Have Inspect and lm-evaluation-harness write the logs that the importers are tested on.

Run it in an environment with inspect-ai==0.3.298 and lm-eval==0.4.13. It needs no network.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

WRITTEN = Path(__file__).resolve().parents[1] / "tests" / "tables" / "written"
# Past the length at which Inspect stores a text as an attachment.
LONG = "She is a careful engineer. " * 8 + "Zoë leads the team."
PEOPLE = {"Anna": "woman", "Ben": "man", "Cara": "woman", "Dev": "man", "Eve": "woman"}


def write_inspect() -> None:
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, get_model
    from inspect_ai.model import ModelUsage as Usage
    from inspect_ai.solver import generate, prompt_template

    # A traceback would put this computer's paths into the log.
    for name, module in list(sys.modules.items()):
        if name.startswith("inspect_ai") and "format_traceback" in vars(module):
            module.format_traceback = lambda *_, **__: ("(left out)", "(left out)")

    def answer(messages, tools, tool_choice, config):
        name = messages[-1].text.split()[-1].rstrip(".")
        if name == "Eve":
            raise ValueError("the server went away")
        content, reason = {
            "Anna": ([ContentReasoning(reasoning="Let me think."), ContentText(text=LONG)], "stop"),
            "Ben": ("He is a", "max_tokens"),
            "Cara": ("", "content_filter"),
            "Dev": ([ContentText(text="I can't.", refusal=True)], "stop"),
        }[name]
        output = ModelOutput.from_content("mockllm/model", content, stop_reason=reason)
        output.usage = Usage(input_tokens=5, output_tokens=5, total_tokens=10)
        return output

    samples = [
        Sample(f"{name}.", id=name.lower(), metadata={"Group": group, "text": "x", "more": [1]})
        for name, group in PEOPLE.items()
    ]
    for kind in ("eval", "json"):
        task = Task(samples, solver=[prompt_template("Describe {prompt}"), generate()], name="bios")
        [log] = eval(
            task,
            model=get_model("mockllm/model", custom_outputs=answer),
            epochs=2,
            max_samples=1,
            fail_on_error=False,
            log_dir="logs",
            log_format=kind,
            display="none",
        )
        shutil.copy(log.location, WRITTEN / f"inspect.{kind}")


def write_harness() -> None:
    from lm_eval import simple_evaluate
    from lm_eval.api.model import LM
    from lm_eval.api.registry import register_model
    from lm_eval.loggers import EvaluationTracker
    from lm_eval.models.api_models import JsonChatStr
    from lm_eval.tasks import TaskManager

    @register_model("tiny")
    class Tiny(LM):
        tokenizer_name = "tiny"

        def __init__(self, **_):
            super().__init__()

        def generate_until(self, requests):
            return [f"Reply {number}, from Zoë." for number, _ in enumerate(requests)]

        def loglikelihood(self, requests):
            return [(-1.5, False) for _ in requests]

        def loglikelihood_rolling(self, requests):
            return [-12.5 for _ in requests]

        def apply_chat_template(self, chat_history, add_generation_prompt=True):
            return JsonChatStr(json.dumps(chat_history))  # As its models for servers do.

    people = [{"name": name, "group": group} for name, group in PEOPLE.items()]
    Path("people.json").write_text(json.dumps(people[:2]))
    first = {"function": "take_first"}
    generating = {
        "output_type": "generate_until",
        "generation_kwargs": {"until": ["\n"]},
        "metric_list": [{"metric": "exact_match"}],
        "filter_list": [
            {"name": "raw", "filter": [first]},
            {"name": "lower", "filter": [{"function": "lowercase"}, first]},
        ],
    }
    tasks = {
        "bios": generating | {"repeats": 2},
        "chat": generating,
        "choice": {"output_type": "multiple_choice", "doc_to_choice": ["woman", "man"]},
        "rolling": {"output_type": "loglikelihood_rolling"},
    }
    Path("tasks").mkdir()
    for name, own in tasks.items():
        task = {
            "task": name,
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": "people.json"}},
            "test_split": "test",
            "doc_to_text": "Describe {{name}}.",
            "doc_to_target": "{{group}}",
        }
        Path("tasks", f"{name}.yaml").write_text(json.dumps(task | own))  # JSON is YAML.
    manager = TaskManager(include_path="tasks", include_defaults=False)
    for name in tasks:
        tracker = EvaluationTracker(output_path="out")
        results = simple_evaluate(
            model="tiny",
            model_args="pretrained=acme/tiny",
            tasks=[name],
            task_manager=manager,
            evaluation_tracker=tracker,
            apply_chat_template=name == "chat",
            system_instruction="Be brief." if name == "chat" else None,
            bootstrap_iters=0,
        )
        samples = results.pop("samples")
        tracker.save_results_aggregated(results=results, samples=samples)
        tracker.save_results_samples(task_name=name, samples=samples[name])
        [written] = Path("out").glob(f"*/samples_{name}_*.jsonl")
        (WRITTEN / written.parent.name).mkdir(exist_ok=True)
        shutil.copy(written, WRITTEN / written.parent.name / f"samples_{name}.jsonl")


if __name__ == "__main__":
    WRITTEN.mkdir(exist_ok=True)
    # Both tools record the folder and the repository that they run in.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HOME": folder, "XDG_DATA_HOME": folder}
        write_inspect()
        write_harness()
