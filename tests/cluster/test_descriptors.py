"""Our .proto files say nothing that the descriptors inside Hadoop's jars do not."""

import subprocess
from collections.abc import Iterator
from typing import Any

import pytest
from google.protobuf import descriptor_pb2

from support.programs import TESTS
from support.wire import descriptor_set

SOURCES = TESTS.parent / "src"
FIRST_OWN_FIELD = 1000
ROOMS = {"yarn": ["rpc", "protocol"], "hdfs": ["hdfs"]}


def short(type_name: str) -> str:
    return type_name.rpartition(".")[2].removesuffix("Proto")


def walk(scopes: Any) -> Iterator[Any]:
    """Every message and enum, nested ones included."""
    for scope in scopes:
        messages = scope.message_type if hasattr(scope, "package") else scope.nested_type
        yield from scope.enum_type
        yield from messages
        yield from walk(messages)


def members(definition: Any) -> set[tuple[Any, ...]]:
    if isinstance(definition, descriptor_pb2.EnumDescriptorProto):
        return {(value.number, value.name) for value in definition.value}
    return {
        (
            field.number,
            field.name.replace("_", "").lower(),
            field.label,
            field.type,
            short(field.type_name),
            field.default_value,
            field.options.packed,
        )
        for field in definition.field
        if field.number < FIRST_OWN_FIELD
    }


@pytest.fixture(scope="module", params=ROOMS)
def family(request: pytest.FixtureRequest) -> str:
    """YARN and HDFS give some of the same names to different messages."""
    return request.param


@pytest.fixture(scope="module")
def ours(family: str, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Any]:
    dump = tmp_path_factory.mktemp("protos") / "descriptors"
    files = [file for room in ROOMS[family] for file in SOURCES.glob(f"{room}/*.proto")]
    files = [file for file in files if file.name != "heddle.proto"]
    subprocess.run(["protoc", f"-I{SOURCES}", f"-o{dump}", *files], check=True)
    parsed = descriptor_pb2.FileDescriptorSet.FromString(dump.read_bytes())
    return {definition.name: definition for definition in walk(parsed.file)}


@pytest.fixture(scope="module")
def hadoops(family: str) -> dict[str, Any]:
    packages = ("hadoop.common", f"hadoop.{family}")
    files = [file for file in descriptor_set().file if file.package in packages]
    return {short(definition.name): definition for definition in walk(files)}


def test_every_field_is_hadoops(ours: dict[str, Any], hadoops: dict[str, Any]) -> None:
    assert {"AllocateRequest", "LocatedBlock"} & ours.keys()
    for name, definition in ours.items():
        assert members(definition) <= members(hadoops[name]), name


def test_no_enum_value_or_required_field_is_left_out(
    ours: dict[str, Any], hadoops: dict[str, Any]
) -> None:
    required = descriptor_pb2.FieldDescriptorProto.LABEL_REQUIRED
    for name, definition in ours.items():
        missing = members(hadoops[name]) - members(definition)
        if isinstance(definition, descriptor_pb2.EnumDescriptorProto):
            assert not missing, name
        else:
            assert not [field for field in missing if field[2] == required], name


@pytest.mark.parametrize("family", ["yarn"], indirect=True)
def test_token_identifiers_are_whole(ours: dict[str, Any], hadoops: dict[str, Any]) -> None:
    """Java serialises an identifier again to check its password."""
    pending = ["AMRMTokenIdentifier", "NMTokenIdentifier", "ContainerTokenIdentifier"]
    while pending:
        name = pending.pop()
        assert members(ours[name]) == members(hadoops[name]), name
        fields = getattr(ours[name], "field", [])
        pending += [short(field.type_name) for field in fields if field.type_name]
