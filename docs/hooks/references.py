"""MkDocs hooks that fill each `<!-- generated: NAME -->` from the code, and add the changelog."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from pydantic import SecretStr

from platecount.server.settings import Deployment
from platecount_common.reasons import Reason

ROOT = Path(__file__).parents[2]
PUBLIC_PROTOS = ("samples", "plates", "gateway", "models", "access")
PACKAGE = "platecount.v1"
SERVICES, MESSAGES, MEMBERS = 6, 4, 2
"""Field numbers in descriptor.proto. A comment's path is made of them and of indexes."""


def on_files(files: Files, config: MkDocsConfig) -> Files:
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=changelog))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = markdown.replace("](../CHANGELOG.md", "](changelog.md")
    return re.sub(r"<!-- generated: (\w+) -->", lambda marker: GENERATORS[marker[1]](), markdown)


def commands() -> str:
    text = _run_module("typer", "platecount.cli", "utils", "docs", "--name", "platecount")
    return text[text.index("\n## ") :].replace("* `--help`: Show this message and exit.\n", "")


def settings() -> str:
    rows = []
    for name, field in Deployment.model_fields.items():
        is_shown = field.default_factory is None and not isinstance(field.default, SecretStr)
        default = f"`{field.default}`" if is_shown and field.default else ""
        rows.append((f"`PLATECOUNT_{name.upper()}`", default, field.description or ""))
    return _table(("Variable", "Default", "Meaning"), rows)


def reasons() -> str:
    return _table(("Code", "Meaning"), ((f"`{each.name}`", each.value) for each in Reason))


def api() -> str:
    with TemporaryDirectory() as folder:
        descriptors = Path(folder) / "api.binpb"
        _run_module(
            "grpc_tools.protoc",
            *("-Iprotos", "--include_imports", "--include_source_info", f"-o{descriptors}"),
            *(f"platecount/v1/{name}.proto" for name in PUBLIC_PROTOS),
        )
        files = FileDescriptorSet.FromString(descriptors.read_bytes()).file
    ours = [file for file in files if file.package == PACKAGE]
    services = [text for file in ours for text in _services(file)]
    messages = sorted(text for file in ours for text in _messages(file))
    return "\n\n".join(["## Services", *services, "## Messages", *messages])


GENERATORS: dict[str, Callable[[], str]] = {
    each.__name__: each for each in (commands, settings, reasons, api)
}


def _services(file: FileDescriptorProto) -> Iterator[str]:
    for index, service in enumerate(file.service):
        rows = [
            (
                f"`{method.name}`",
                "A stream of " * method.client_streaming + _link(method.input_type),
                "A stream of " * method.server_streaming + _link(method.output_type),
                _comment(file, SERVICES, index, MEMBERS, position),
            )
            for position, method in enumerate(service.method)
        ]
        table = _table(("Call", "Request", "Reply", "What it does"), rows)
        yield f"### {service.name}\n\n{_comment(file, SERVICES, index)}\n\n{table}"


def _messages(file: FileDescriptorProto) -> Iterator[str]:
    for index, message in enumerate(file.message_type):
        rows = [
            (
                f"`{field.name}`",
                _field_type(field, message),
                _comment(file, MESSAGES, index, MEMBERS, position),
            )
            for position, field in enumerate(message.field)
        ]
        table = _table(("Field", "Type", "Meaning"), rows) if rows else "It has no fields."
        yield f"### {message.name}\n\n{_comment(file, MESSAGES, index)}\n\n{table}"


def _field_type(field: FieldDescriptorProto, message: DescriptorProto) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return "map of " + " to ".join(_field_type(each, entry) for each in entry.field)
    scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    name = _link(field.type_name) if field.type_name else scalar
    if field.label == field.LABEL_REPEATED:
        return f"list of {name}"
    if field.proto3_optional:
        return f"optional {name}"
    if field.HasField("oneof_index"):
        return f"{name}, one choice of `{message.oneof_decl[field.oneof_index].name}`"
    return name


def _link(type_name: str) -> str:
    package, _, name = type_name.removeprefix(".").rpartition(".")
    return f"[{name}](#{name.lower()})" if package == PACKAGE else name


def _comment(file: FileDescriptorProto, *path: int) -> str:
    """With any remark that stands apart above it, such as "The rest is output only"."""
    location = next(each for each in file.source_code_info.location if tuple(each.path) == path)
    return " ".join([*location.leading_detached_comments, location.leading_comments]).strip()


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |"
        for line in lines
    )


def _run_module(name: str, *arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", name, *arguments], cwd=ROOT, text=True)
