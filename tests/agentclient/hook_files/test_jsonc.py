import json

from hypothesis import given, settings
from hypothesis import strategies as st

from agentclient.errors import ClientError
from agentclient.hook_files import jsonc


@settings(max_examples=1000)
@given(
    st.lists(
        st.sampled_from([*'{}[]",:\\/*\n 1-e.', '"a"', "//", "/*", "*/", "null", "\\u", "\ufeff"]),
        max_size=14,
    ).map("".join)
)
def test_the_json_editor_reads_any_text_as_json_does_or_refuses_it(text):
    try:
        value = jsonc.Document(text).value
    except ClientError as error:
        assert str(error)
    else:
        assert "/" in text or "," in text or value == json.loads(text.lstrip("\ufeff"))
