"""A `respond` for the test server that holds conversations, and keeps each vendor's rules."""

import json
from dataclasses import dataclass, field

from support.server import completion, failure, message, tool_call

REASONING_TOKENS = 600


@dataclass
class Chat:
    """What the model has been told, whichever vendor's format it came in."""

    system: str = ""
    turns: list = field(default_factory=list)
    results: list = field(default_factory=list)
    after_result: bool = False
    schema: dict | None = None


class Vendor:
    """`policy` takes a `Chat`, and gives a text, or the arguments of a call to `refund`.

    `reasons` is "anthropic", "gemini", "deepseek" or "openrouter". The model then reasons before
    every reply but one to a tool's result, and needs that reasoning back in the vendor's way.
    """

    def __init__(self, policy, reasons=None):
        self.policy, self.reasons = policy, reasons
        self.rejections = []

    def __call__(self, call):
        is_anthropic = call.path.endswith("/messages")
        try:
            chat = (self._anthropic_chat if is_anthropic else self._openai_chat)(call.body)
        except AssertionError as rule:
            self.rejections.append(str(rule))
            return failure(400, str(rule), type="invalid_request_error")
        said, thinks = self.policy(chat), bool(self.reasons) and not chat.after_result
        is_cut = thinks and call.body["max_tokens"] < REASONING_TOKENS
        write = self._anthropic_reply if is_anthropic else self._openai_reply
        return write("Yes, I" if is_cut else said, f"id{call.number}", thinks, is_cut)

    def _openai_reply(self, said, id, thinks, is_cut):
        fields = {
            "deepseek": {"reasoning_content": f"signed {id}"},
            "openrouter": {"reasoning_details": [{"data": f"signed {id}"}]},
        }.get(thinks and self.reasons, {})
        if isinstance(said, str):
            body = completion(said, "length" if is_cut else "stop", **fields)
        else:
            called = tool_call("refund", json.dumps(said), id)
            if self.reasons == "gemini":
                called["extra_content"] = {"google": {"thought_signature": f"signed {id}"}}
            body = completion(None, "tool_calls", tool_calls=[called], **fields)
        body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 30 * thinks}
        return body

    def _anthropic_reply(self, said, id, thinks, is_cut):
        blocks = [{"type": "thinking", "thinking": "", "signature": f"signed {id}"}] * thinks
        if isinstance(said, str):
            return message(said, "max_tokens" if is_cut else "end_turn", before=blocks)
        blocks.append({"type": "text", "text": "\n\n"})
        blocks.append({"type": "tool_use", "id": id, "name": "refund", "input": said})
        return message(None, "tool_use", before=blocks)

    def _openai_chat(self, body):
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        chat, waiting = Chat(schema=schema), []
        for one in body["messages"]:
            chat.after_result = one["role"] == "tool"
            assert chat.after_result or not waiting, "Each tool call needs a tool message."
            assert one.get("tool_calls") != [], "An empty array of tool calls is not allowed."
            assert "tools" in body or "reasoning_content" not in one, "Leave out the reasoning."
            if one["role"] == "system":
                chat.system = one["content"]
            elif one["role"] == "user":
                chat.turns.append(one["content"])
            elif chat.after_result:
                assert one["tool_call_id"] in waiting, "A tool message must answer a call."
                waiting.remove(one["tool_call_id"])
                chat.results.append(one["content"])
            for called in one.get("tool_calls", ()):
                waiting.append(called["id"])
                where = {"deepseek": "reasoning_content", "openrouter": "reasoning_details"}
                kept = one.get(where[self.reasons]) if self.reasons in where else called
                assert not self.reasons or f"signed {called['id']}" in str(kept), "No signature."
        assert not waiting, "Each tool call needs a tool message."
        return chat

    def _anthropic_chat(self, body):
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        chat, waiting = Chat(body.get("system", ""), schema=schema), []
        for one in body["messages"]:
            assert one["role"] in ("user", "assistant"), "Unexpected role."
            assert one["content"], "All messages must have non-empty content."
            is_text = isinstance(one["content"], str)
            blocks = [{"type": "text", "text": one["content"]}] if is_text else one["content"]
            answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            assert answered == waiting, "Each tool_use needs a tool_result in the next message."
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if waiting and self.reasons:
                assert blocks[0].get("signature") == f"signed {waiting[0]}", "Expected thinking."
            chat.after_result = bool(answered)
            for block in blocks:
                assert block["type"] != "text" or block["text"].strip(), "Text must not be blank."
                if block["type"] == "tool_result":
                    chat.results.append(block["content"])
                elif one["role"] == "user":
                    chat.turns.append(block["text"])
        return chat
