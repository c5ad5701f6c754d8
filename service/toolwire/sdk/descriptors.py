"""An SDK's protos under names of its own, for the languages that register each name once a program.

Messages are generated from `renamed` files. gRPC stubs are generated from files that are only
`moved`, so they find those messages and still call the paths that the server has.
"""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path, PurePosixPath

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from toolwire.contract.proto.file import declarations
from toolwire.sdk.package import Files, write_files
from toolwire.sdk.toolchain import protoc

_WELL_KNOWN = "google.protobuf"


def compiled(protos: Files, work: Path, escape: Callable[[str], str]) -> FileDescriptorSet:
    """The files and what they import. `escape` makes a comment safe for the generator."""
    write_files(work / "protos", protos)
    options = ("--include_imports", "--include_source_info", "--descriptor_set_out=image")
    protoc(work, "-Iprotos", *options, *protos)
    image = FileDescriptorSet.FromString((work / "image").read_bytes())
    for file in own_files(image):
        for location in file.source_code_info.location:
            if location.leading_comments:
                location.leading_comments = escape(location.leading_comments)
    return image


def own_files(image: FileDescriptorSet) -> list[FileDescriptorProto]:
    return [file for file in image.file if file.package != _WELL_KNOWN]


def moved(image: FileDescriptorSet, folders: dict[str, str]) -> FileDescriptorSet:
    """Each file is in the folder that is given for its package."""
    image = deepcopy(image)
    files = own_files(image)
    paths = {f.name: f"{folders[f.package]}/{PurePosixPath(f.name).name}" for f in files}
    for file in files:
        file.name = paths[file.name]
        file.dependency[:] = [paths.get(path, path) for path in file.dependency]
    return image


def renamed(image: FileDescriptorSet, prefix: str) -> FileDescriptorSet:
    """Each package is inside `prefix`."""
    image = deepcopy(image)
    for file in own_files(image):
        file.package = f"{prefix}.{file.package}"
        for _, _, part in declarations(file):
            for reference in ("type_name", "input_type", "output_type"):
                name = getattr(part, reference, "")
                if name and not name.startswith(f".{_WELL_KNOWN}."):
                    setattr(part, reference, f".{prefix}{name}")
    return image
