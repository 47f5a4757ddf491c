"""The .proto files are the API's reference, and the daemon serves all of it."""

import pytest

from support.rpc_api import word

# The fields of descriptors that hold definitions.
DEFINITIONS = {"message_type", "nested_type", "field", "enum_type", "value", "service", "method"}


def definitions(descriptor, path=(), prefix=""):
    """Yields the name of everything defined within, and its path in the source info."""
    for field, items in descriptor.ListFields():
        for index, item in enumerate(items if field.name in DEFINITIONS else []):
            item_path = (*path, field.number, index)
            yield prefix + item.name, item_path
            yield from definitions(item, item_path, f"{prefix}{item.name}.")


def test_everything_has_a_comment(api):
    comments = {}
    for file in api.files:
        by_path = {tuple(at.path): at.leading_comments for at in file.source_code_info.location}
        comments |= {name: by_path[path].strip() for name, path in definitions(file)}
    assert {"Job", "Job.id", "Code.CODE_INTERNAL", "Service.GetPlan"} <= comments.keys()
    assert [name for name, comment in comments.items() if not comment] == []


@pytest.mark.parametrize("state", ["empty", "site"])
def test_every_method_is_served_with_its_submessages_absent(api, connect, request, state):
    daemon = request.getfixturevalue(state).daemon
    answers = ("unspecified", "invalid_argument", "not_found", "failed_precondition")
    for method in api.methods:
        error = connect(daemon).exchange(method).error
        assert word(error, "code") in answers, (method, error)


def test_an_unknown_method_gets_a_suggestion(empty):
    empty.assert_refuses("GetPlann", "unimplemented", "'GetPlann'", "'GetPlan'", body=b"")
