"""A scripted model that speaks the Anthropic, OpenAI Responses and Gemini APIs.

Each request that offers tools gets the script's next tool call, and after the last one a final
text. Other requests, such as an agent naming its session, get the text.
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

FINAL_TEXT = "Finished."


def anthropic(call, number):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": FINAL_TEXT}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": "scripted", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call, number):
    if not call:
        text = {"type": "output_text", "text": FINAL_TEXT}
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": [text]}
    elif isinstance(call["input"], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}"} | call
    else:
        item = {"type": "function_call", "call_id": f"call_{number}"} | call
        item["arguments"] = json.dumps(item.pop("input"))
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "output": [item]}},
    ]


def gemini(call, _number):
    part = {"text": FINAL_TEXT}
    if call:
        part = {"functionCall": {"name": call["name"], "args": call["input"]}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


STREAMS = {"/v1/messages": anthropic, "/responses": responses, ":streamGenerateContent": gemini}


class Model(HTTPServer):
    def __init__(self, port, script):
        super().__init__(("127.0.0.1", port), Handler)
        self.script = list(script)
        self.requests = []
        self.finished = False


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        stream = next((STREAMS[end] for end in STREAMS if route.endswith(end)), None)
        if stream is None:
            self.send_error(404)
            return
        self.server.requests.append(request)
        call = self.server.script.pop(0) if request.get("tools") and self.server.script else None
        self.server.finished |= bool(request.get("tools")) and call is None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(call, len(self.server.requests)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
