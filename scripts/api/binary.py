"""What the `idwell` command offers: its arguments and kinds, and its service's routes, commands and metrics."""

import atexit
import functools
import json
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

SERVER = Path("crates/idwell-server/src")
PATIENCE = 120


@functools.cache
def build() -> dict[bool, str]:
    """The binary under False, and its unit tests under True. These are the files that scripts/test builds."""
    command = ["cargo", "test", "--quiet", "--workspace", "--all-features", "--locked", "--no-run"]
    targets = ["--bin=idwell", "--test=fixtures", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output([*command, *targets]).splitlines())
    built = (message for message in messages if message.get("executable") and message["target"]["name"] == "idwell")
    return {message["profile"]["test"]: message["executable"] for message in built}


def described(record: str) -> list[str]:
    """The lines that crates/idwell-cli/src/surface.rs prints for `record`."""
    printed = subprocess.check_output([build()[True], "surface::", "--show-output"], encoding="utf-8")
    return re.findall(rf"^{record}\t(.*)$", printed, re.MULTILINE)


@functools.cache
def service() -> dict[str, int]:
    """Starts a server with a ticket pool in a scratch store, and returns its ports by scheme."""
    home = tempfile.TemporaryDirectory()
    atexit.register(home.cleanup)
    idwell, environment = build()[False], {"HOME": home.name}
    subprocess.run([idwell, "pool", "create", "tickets", "ticket"], env=environment, check=True, capture_output=True)
    command = [idwell, "serve", "--http=127.0.0.1:0", "--resp=127.0.0.1:0", "--log=json", "--spans"]
    server = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, encoding="utf-8")
    atexit.register(lambda: (server.kill(), server.wait()))
    ports, log = {}, ""
    for line in server.stderr:
        log += line
        ports.update((scheme, int(port)) for scheme, port in re.findall(r'"(http|redis)://127.0.0.1:(\d+)', line))
        if len(ports) == 2:
            return ports
    sys.exit(f"error: the server did not start:\n{log}")


def get(target: str, method: str = "GET") -> str:
    connection = HTTPConnection("127.0.0.1", service()["http"], timeout=PATIENCE)
    connection.request(method, target)
    reply = connection.getresponse()
    if reply.status != 200:
        sys.exit(f"error: {method} {target} gave {reply.status}: {reply.read().decode()}")
    return reply.read().decode()


def http() -> Iterator[str]:
    document = json.loads(get("/openapi.json"))
    schemas = document["components"]["schemas"]
    yield "GET /openapi.json"
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route, parameters = f"{method.upper()} {path}", operation.get("parameters", [])
            # A new parameter that is required breaks callers, so those are part of the route's own line.
            required = sorted(each["name"] for each in parameters if each.get("required") and each["in"] != "path")
            yield route + (f" requires {', '.join(required)}" if required else "")
            for parameter in parameters:
                yield from members(parameter["schema"], f"{route} {parameter['in']} {parameter['name']}", schemas)
            for media, content in operation.get("requestBody", {}).get("content", {}).items():
                yield from members(content.get("schema", {}), f"{route} body {media} $", schemas)
            for status, reply in operation["responses"].items():
                yield f"{route} reply {status}"
                yield from (f"{route} reply {status} header {name}" for name in reply.get("headers", {}))
                for media, content in reply.get("content", {}).items():
                    # Every refusal has the same members, so they stand once.
                    if media == "application/problem+json":
                        yield f"{route} reply {status} {media}"
                        yield from members(content["schema"], f"{media} $", schemas)
                    else:
                        yield from members(content.get("schema", {}), f"{route} reply {status} {media} $", schemas)


def members(schema: dict[str, Any], place: str, schemas: dict[str, Any]) -> Iterator[str]:
    """A line for each value that `schema` describes. References are followed, since no client sees their names."""
    if "$ref" in schema:
        yield from members(schemas[schema["$ref"].rpartition("/")[2]], place, schemas)
        return
    for part in schema.get("allOf", []) + schema.get("oneOf", []) + schema.get("anyOf", []):
        yield from members(part, place, schemas)
    if types := schema.get("type"):
        yield f"{place}: {types if isinstance(types, str) else ' or '.join(types)}"
    elif not schema:
        yield f"{place}: any"
    if "default" in schema:
        yield f"{place}: default {json.dumps(schema['default'])}"
    yield from (f"{place}: may be {json.dumps(value)}" for value in schema.get("enum", []))
    yield from (f"{place}.{name}: always there" for name in schema.get("required", []))
    for name, member in schema.get("properties", {}).items():
        yield from members(member, f"{place}.{name}", schemas)
    for key, suffix in ("items", "[]"), ("additionalProperties", ".*"):
        if isinstance(schema.get(key), dict):
            yield from members(schema[key], place + suffix, schemas)


def knows(*words: str) -> bool:
    """Whether the server knows a command, with any number of arguments."""
    for count in range(3):
        with socket.create_connection(("127.0.0.1", service()["redis"]), PATIENCE) as connection:
            sent = [*words, *["uuid7"] * count]
            bulks = "".join(f"${len(word)}\r\n{word}\r\n" for word in sent)
            connection.sendall(f"*{len(sent)}\r\n{bulks}".encode())
            reply = connection.makefile("rb").readline()
        if reply and not reply.startswith(b"-ERR unknown"):
            return True
    return False


def resp() -> Iterator[str]:
    """The protocol cannot list its commands, so the server is asked about each upper-case word in its source."""
    source = "".join(path.read_text("utf-8") for path in (SERVER / "resp").rglob("*.rs"))
    words = set(re.findall(r'b"([A-Z][A-Z.-]+)"', source))
    for command in filter(knows, words):
        yield command
    for command, choices in re.findall(r'\(b"([A-Z]+)", ((?:b"[A-Z-]+"(?: \| )?)+),', source):
        yield from (f"{command} {word}" for word in re.findall(r'"([A-Z-]+)"', choices) if knows(command, word))


def metrics() -> Iterator[str]:
    """A scrape gives types and labels. It omits a metric that has no value yet, so names come from the source too."""
    get("/v1/ids/snowflake")
    get("/v1/ids/pool:tickets")
    get("/v1/blocks/pool:tickets?n=1", "POST")
    scrape = get("/metrics")
    names = re.findall(r'\.register\(\s*"(\w+)"', (SERVER / "metrics.rs").read_text("utf-8"))
    yield from (f"idwell_{name}" for name in names)
    yield from (f"{name}: {type}" for name, type in re.findall(r"^# TYPE (\w+) (\w+)", scrape, re.MULTILINE))
    for name, labels in re.findall(r"^(\w+)\{(.*)\} ", scrape, re.MULTILINE):
        yield from (f"{name}: label {label}" for label in re.findall(r'(\w+)="[^"]*"', labels))
