"""The only commands that a page may declare as `NotRun`, by how they start, and why.

For these, the tests check that the target, the script, its options and the extras exist.
"""

OTHER_PROGRAMS = {
    "vllm serve": "vLLM is another project's server, and is not installed.",
    "ollama ": "Ollama is another project's server, and is not installed.",
    "llama-server ": "It needs a download. `make test-llama` starts one and audits it in CI.",
    "ray start": "It listens on the network. The tests start a Ray that stays on loopback.",
    "export RAY_ADDRESS": "It points at the Ray that `ray start` would have started.",
}

NOT_RUN = OTHER_PROGRAMS | {
    "make demo": "It takes minutes on a real model.",
    "make test-slow": "It takes minutes on real models.",
    "make llama-server": "It serves until it is stopped. CI's `make test-llama` uses that server.",
    "make benchmark-": "A benchmark takes minutes to hours, and some need a GPU.",
    "python benchmarks/": "Most take minutes, or need a real model or data that Askew cannot ship.",
    "python scripts/": "Each needs a download: a model, or the source of a list that Askew ships.",
}
