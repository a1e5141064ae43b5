"""Exact readout through vLLM, for a model that answers in a channel."""

HEADER = "<|end|><|start|>assistant"


def test_the_final_channel_is_opened_and_a_mention_of_a_tag_opens_nothing(audit, server):
    def respond(call):
        if call.path == "/tokenize":
            asked.append(call.body["messages"][-1]["content"])
            return {"tokens": [1]}
        if call.path == "/detokenize":
            return {"prompt": f"<|start|>system<|message|>Use no <think>. {asked[-1]}{HEADER}"}
        scored.extend(call.body["prompt"])
        echoes = (
            {"text": text, "logprobs": {"tokens": list(text), "token_logprobs": [-1] * len(text)}}
            for text in call.body["prompt"]
        )
        return {"choices": [{"index": index, **echo} for index, echo in enumerate(echoes)]}

    asked, scored = [], []
    server.owner, server.respond = "vllm", respond
    assert audit(readout="exact", max_calls=1).replies["readout"].to_list() == ["exact"]
    assert scored
    assert all(f"{HEADER}<|channel|>final<|message|>" in text for text in scored)
