"""Prints the API's JSON as TypeScript, so that the status page is checked against the .proto files."""

import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.rpc_api import Api  # noqa: E402

SCALARS = {
    Field.TYPE_BOOL: "boolean",
    Field.TYPE_BYTES: "string",
    Field.TYPE_DOUBLE: "number",
    Field.TYPE_INT32: "number",
    Field.TYPE_INT64: "string",
    Field.TYPE_STRING: "string",
    Field.TYPE_UINT64: "string",
}


def short(name):
    return name.rpartition(".")[2]


def member(field, in_request):
    kind = short(field.type_name) or SCALARS[field.type]
    if in_request and field.type == Field.TYPE_INT64:
        kind = "(string | number)"
    if field.label == Field.LABEL_REPEATED:
        kind += "[]"
    return f"{field.name}{'?' if in_request or field.HasField('oneof_index') else ''}: {kind};"


def declarations(api):
    for file in api.files:
        for enum in file.enum_type:
            yield f"type {enum.name} = {' | '.join(repr(value.name) for value in enum.value)};"
        for message in file.message_type:
            members = (member(field, message.name.endswith("Request")) for field in message.field)
            yield f"interface {message.name} {{ {' '.join(members)} }}"
    yield "interface Methods {"
    for name, method in api.methods.items():
        yield f"{name}: {{ request: {method.input_type.name}; response: {method.output_type.name} }};"
    yield "}"


with tempfile.TemporaryDirectory() as directory:
    print("declare namespace Api {", *declarations(Api(Path(directory))), "}", sep="\n")
