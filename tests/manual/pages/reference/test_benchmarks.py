from manual import NotRun

MODEL = "HuggingFaceTB/SmolLM3-3B"

DECLARED = [
    NotRun(f"python benchmarks/tool_calls.py runs/local hf:{MODEL} --dtype bfloat16"),
    NotRun(f"python scripts/to_gguf.py {MODEL} SmolLM3-3B.gguf --quantize"),
    NotRun("llama-server --model SmolLM3-3B.gguf --alias SmolLM3-3B --port 8080"),
    NotRun(
        "python benchmarks/tool_calls.py runs/served openai:SmolLM3-3B "
        "--base-url http://127.0.0.1:8080/v1"
    ),
]
