"""A Maven project of plain sources, so that building it runs no protoc."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

from toolwire.contract.proto.file import RESERVED_IN_JAVA
from toolwire.sdk import toolchain
from toolwire.sdk.example import Choice, Member, Message, Time, Value
from toolwire.sdk.package import SOURCES, Files, Package, read_files, read_output, write_files

_CLIENT = SOURCES / "clients/java"
_POM = "http://maven.apache.org/POM/4.0.0"
# protoc adds an underscore where a field's getter would be one that every message has.
_GETTERS = (
    *("Class", "CachedSize", "SerializedSize", "AllFields", "UnknownFields", "ParserForType"),
    *("DefaultInstanceForType", "DescriptorForType", "InitializationErrorString"),
)
# What the README's example means by these names is not the app's.
_USED_BY_EXAMPLE = ("Main", "String", "System", "ToolwireClient")


class Java(Package):
    language = "java"
    name_rule = "a Java package in lower case, such as com.acme.shop"
    version_pattern = r"\d[A-Za-z\d]*([.-][A-Za-z\d]+)*"

    def default_name(self) -> str:
        return f"{self.app}_.sdk" if self.app in RESERVED_IN_JAVA else f"{self.app}.sdk"

    def is_valid(self, name: str) -> bool:
        parts = name.split(".")
        return all(re.fullmatch("[a-z][a-z0-9_]*", p) and p not in RESERVED_IN_JAVA for p in parts)

    @property
    def artifact(self) -> str:
        return super().default_name()

    def build(self, work: Path) -> Files:
        """Has the client's own build generate the stubs, each in a package of this SDK's."""
        maven = toolchain.find("mvn", "Maven and a JDK, 17 or later")
        project, pom = work / "clients/java", (_CLIENT / "pom.xml").read_text(encoding="utf-8")
        write_files(project, {"pom.xml": pom})
        for path, text in self.protos.items():
            package = (
                f"{self.name}.toolwire.v1" if path.startswith("toolwire/") else f"{self.name}.v1"
            )
            text = re.sub(
                r"(?m)^option java_package .*", f'option java_package = "{package}";', text
            )
            write_files(work / "protos", {path: text})
        toolchain.run(project, maven, "--batch-mode", "--quiet", "generate-sources")

        sources = read_output(project / "target/generated-sources/protobuf")
        for path, text in read_files(_CLIENT / "src/main/java", ".java").items():
            text = re.sub(r'(?<![\w./"])(?=toolwire\.(client|v1)\b)', f"{self.name}.", text)
            sources[f"{self.name.replace('.', '/')}/{path}"] = text
        files = {f"src/main/java/{path}": text for path, text in sources.items()}
        return files | {"pom.xml": self._pom(pom)}

    def _pom(self, clients: str) -> str:
        """The client's, with this SDK's coordinates and without the plugin that runs protoc."""
        project = ElementTree.fromstring(clients)
        own = {"groupId": self.name, "artifactId": self.artifact, "version": self.version}
        for tag, text in (own | {"description": f"The SDK of {self.app}."}).items():
            project.findall(f"{{*}}{tag}")[0].text = text
        [plugins] = project.findall("{*}build/{*}plugins")
        plugins.remove(*plugins.findall("*[{*}artifactId='protobuf-maven-plugin']"))
        ElementTree.indent(project)
        return ElementTree.tostring(project, encoding="unicode", default_namespace=_POM) + "\n"

    def method(self, name: str) -> str:
        name = name[0].lower() + name[1:]
        return f"{name}_" if name in RESERVED_IN_JAVA and name != "java" else name

    def imports(self, value: Value) -> set[str]:
        """The app's classes that the literal names."""
        if not isinstance(value, Message | Choice):
            return set()
        members = value.members if isinstance(value, Message) else []
        inner = [self.imports(member.values[0]) for member in members]
        return {value.type.partition(".")[0]}.union(*inner).difference(_USED_BY_EXAMPLE)

    def literal(self, value: Value) -> str:
        match value:
            case Message():
                setters = "".join(self._setters(member) for member in value.members)
                return f"{self._type(value)}.newBuilder(){setters}".replace("\n", "\n    ")
            case Choice():
                return f"{self._type(value)}.{value.name}"
            case Time():
                return f"com.google.protobuf.{value.type}.newBuilder().setSeconds({value.seconds})"
            case bytes():
                return f"com.google.protobuf.ByteString.copyFromUtf8({json.dumps(value.decode())})"
        return f"{value}L" if type(value) is int else json.dumps(value)

    def _setters(self, member: Member) -> str:
        name = re.sub(r"(?:^|_|(?<=\d))([a-z])", lambda m: m[1].upper(), member.name)
        name = name.replace("_", "")
        setter = ("add" if member.label == "repeated" else "set") + name + "_" * (name in _GETTERS)
        return "".join(f"\n.{setter}({self.literal(value)})" for value in member.values)

    def _type(self, value: Message | Choice) -> str:
        is_hidden = value.type.partition(".")[0] in _USED_BY_EXAMPLE
        return f"{self.name}.v1.{value.type}" if is_hidden else value.type
