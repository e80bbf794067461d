"""A crate's public items, from rustdoc's JSON.

The crates that read this format each accept one version of it, and so one or two toolchains. This reads only the few
members that it needs, and stops at a shape that it does not know. It leaves out what callers cannot depend on: the
names of parameters, the modules in which types are defined, and the compiler's unstable marker traits.
"""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn

Json = dict[str, Any]

AUTO_TRAITS = {"Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe"}
UNSTABLE_TRAITS = {"StructuralPartialEq", "TrivialClone"}
STANDARD = {"core", "alloc", "std"}


@functools.cache
def document() -> None:
    """Takes the whole workspace, as .ci/run does for the HTML, so that no dependency is compiled again."""
    flags = "-Zunstable-options --output-format=json --cap-lints=allow"
    environment = {**os.environ, "RUSTDOC": str(Path(__file__).resolve().with_name("rustdoc")), "RUSTDOCFLAGS": flags}
    command = ["cargo", "doc", "--quiet", "--workspace", "--all-features", "--locked", "--no-deps"]
    subprocess.run(command, env=environment, check=True)


def surface(name: str) -> Iterator[str]:
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"]))
    features = next(package["features"] for package in metadata["packages"] if package["name"] == name)
    yield from (f"feature {feature}" for feature in features if not feature.startswith("_"))
    yield from (f"feature {feature} is on by default" for feature in features.get("default", []))

    document()
    root = name.replace("-", "_")
    crate = Crate(json.loads(Path(metadata["target_directory"], "doc", f"{root}.json").read_bytes()))
    yield from crate.item(crate.root, root)


def tagged(value: Json | str) -> tuple[str, Any]:
    """A Rust enum's variant and content, as serde writes them."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def angled(parts: Iterable[str]) -> str:
    text = ", ".join(parts)
    return f"<{text}>" if text else ""


class Crate:
    def __init__(self, document: Json) -> None:
        self.index, self.paths = document["index"], document["paths"]
        self.root, self.version = self.index[str(document["root"])], document["format_version"]

    def unknown(self, shape: str) -> NoReturn:
        sys.exit(f"error: scripts/api/rust.py cannot yet write {shape!r} (rustdoc's format {self.version})")

    def items(self, ids: Iterable[int | None]) -> list[Json]:
        """Private and hidden items are not in the index."""
        return [self.index[str(id)] for id in ids if str(id) in self.index]

    def item(self, item: Json, path: str) -> Iterator[str]:
        """Each line begins with the path, so that sorting keeps a type's lines together."""
        match tagged(item["inner"]):
            case "module", module:
                yield f"{path}: mod"
                for member in self.items(module["items"]):
                    yield from self.member(member, path)
            case "function", function:
                yield f"{path}: {self.function(function)}"
            case "constant" | "assoc_const", constant:
                yield f"{path}: const {self.type(constant['type'])}"
            case "type_alias", alias:
                yield f"{path}: type{self.generics(alias['generics'])} = {self.type(alias['type'])}"
            case "struct_field", field:
                yield f"{path}: field {self.type(field)}"
            case "variant", variant:
                value = f" = {variant['discriminant']['value']}" if variant["discriminant"] else ""
                yield from self.with_fields(item, variant["kind"], path, f"variant{value}")
            case "struct", struct:
                yield from self.with_fields(item, struct["kind"], path, f"struct{self.generics(struct['generics'])}")
                yield from self.impls(struct["impls"], path)
            case "enum", enum:
                variants = self.items(enum["variants"])
                names = sorted(variant["name"] for variant in variants)
                yield f"{path}: enum{self.generics(enum['generics'])} {self.extent(item, names, False)}"
                for variant in variants:
                    yield from self.item(variant, f"{path}::{variant['name']}")
                yield from self.impls(enum["impls"], path)
            case shape, _:
                self.unknown(shape)

    def member(self, item: Json, module: str) -> Iterator[str]:
        shape, use = tagged(item["inner"])
        if shape != "use":
            yield from self.item(item, f"{module}::{item['name']}")
        elif use["is_glob"]:
            self.unknown("use *")
        elif str(use["id"]) in self.index:
            yield from self.item(self.index[str(use["id"])], f"{module}::{use['name']}")
        else:
            yield f"{module}::{use['name']}: use {self.name(use['id'], use['source'])}"

    def extent(self, item: Json, names: list[str], has_private: bool) -> str:
        """Where callers may match every member, one more breaks them, so the members are part of this line."""
        if has_private or "non_exhaustive" in item["attrs"]:
            return "(non_exhaustive)" if not has_private else "(has private fields)"
        return f"of exactly {{{', '.join(names)}}}"

    def with_fields(self, item: Json, kind: Json | str, path: str, title: str) -> Iterator[str]:
        _, content = tagged(kind)
        ids = content["fields"] if isinstance(content, dict) else content or []
        fields = self.items(ids)
        has_private = content["has_stripped_fields"] if isinstance(content, dict) else len(fields) < len(ids)
        is_unit = content is None and "non_exhaustive" not in item["attrs"]
        extent = self.extent(item, sorted(field["name"] for field in fields), has_private)
        yield f"{path}: {title}" if is_unit else f"{path}: {title} {extent}"
        for field in fields:
            yield from self.item(field, f"{path}::{field['name']}")

    def impls(self, ids: list[int], path: str) -> Iterator[str]:
        for impl in (item["inner"]["impl"] for item in self.items(ids)):
            members, generics, target = self.items(impl["items"]), self.generics(impl["generics"]), impl["for"]
            if impl["trait"] is None:
                context = f" in impl{generics} {self.type(target)}" if generics else ""
                for member in members:
                    yield from (line + context for line in self.item(member, f"{path}::{member['name']}"))
                continue
            if impl["blanket_impl"] or impl["is_negative"]:
                continue
            trait = self.path(impl["trait"])
            if trait in UNSTABLE_TRAITS or (impl["is_synthetic"] and trait not in AUTO_TRAITS):
                continue
            line = f"{path}: impl{generics} {trait} for {self.type(target)}"
            yield line
            for member in members:
                if associated := member["inner"].get("assoc_type"):
                    yield f"{line}, {member['name']} = {self.type(associated['type'])}"

    def function(self, function: Json) -> str:
        words = "".join(f"{word} " for word in ("const", "async", "unsafe") if function["header"][f"is_{word}"])
        return f"{words}fn{self.generics(function['generics'])}{self.signature(function['sig'])}"

    def signature(self, signature: Json) -> str:
        inputs = ", ".join(("self: " if name == "self" else "") + self.type(type) for name, type in signature["inputs"])
        return f"({inputs})" + (f" -> {self.type(signature['output'])}" if signature["output"] else "")

    def generics(self, generics: Json) -> str:
        parts = []
        for parameter in generics["params"]:
            shape, content = tagged(parameter["kind"])
            if shape == "lifetime":
                parts.append(" + ".join([parameter["name"], *content["outlives"]]))
            elif shape == "const":
                parts.append(f"const {parameter['name']}: {self.type(content['type'])}")
            elif not content["is_synthetic"]:
                bounds = f": {self.bounds(content['bounds'])}" if content["bounds"] else ""
                default = f" = {self.type(content['default'])}" if content["default"] else ""
                parts.append(parameter["name"] + bounds + default)
        for shape, content in map(tagged, generics["where_predicates"]):
            if shape != "bound_predicate":
                self.unknown(shape)
            parts.append(f"where {self.type(content['type'])}: {self.bounds(content['bounds'])}")
        return angled(parts)

    def bounds(self, bounds: list[Json]) -> str:
        return " + ".join(sorted(map(self.bound, bounds)))

    def bound(self, bound: Json) -> str:
        match tagged(bound):
            case "trait_bound", content:
                return ("?" if content["modifier"] == "maybe" else "") + self.path(content["trait"])
            case "outlives", lifetime:
                return lifetime
            case "use", captures:
                return f"use<{', '.join(tagged(capture)[1] for capture in captures)}>"
            case shape, _:
                self.unknown(shape)

    def name(self, id: int, written: str) -> str:
        """The last part of a path, after its crate's name if that is not this one or the standard library."""
        entry = self.paths.get(str(id), {"crate_id": 0, "path": written.split("::")})
        first, last = entry["path"][0], entry["path"][-1]
        if first in STANDARD:
            # Their names alone are this crate's too.
            return f"std::{last}" if last in ("Result", "Error") else last
        # serde defines its traits in serde_core.
        return last if entry["crate_id"] == 0 else f"{first.removesuffix('_core')}::{last}"

    def path(self, path: Json) -> str:
        name = self.name(path["id"], path["path"])
        match tagged(path["args"] or "none"):
            case "none", _:
                return name
            case "parenthesized", call:
                return name + self.signature({**call, "inputs": [("", type) for type in call["inputs"]]})
            case "angle_bracketed", content:
                return name + angled([*map(self.argument, content["args"]), *map(self.rule, content["constraints"])])
            case shape, _:
                self.unknown(shape)

    def argument(self, argument: Json) -> str:
        shape, content = tagged(argument)
        return content if shape == "lifetime" else content["expr"] if shape == "const" else self.type(content)

    def rule(self, constraint: Json) -> str:
        shape, content = tagged(constraint["binding"])
        value = f" = {self.type(content['type'])}" if shape == "equality" else f": {self.bounds(content)}"
        return constraint["name"] + value

    def type(self, type: Json) -> str:
        match tagged(type):
            case "primitive" | "generic", name:
                return name
            case "resolved_path", path:
                return self.path(path)
            case "borrowed_ref", reference:
                lifetime = f"{reference['lifetime']} " if reference["lifetime"] else ""
                return f"&{lifetime}{'mut ' if reference['is_mutable'] else ''}{self.type(reference['type'])}"
            case "tuple", members:
                return f"({', '.join(map(self.type, members))}{',' if len(members) == 1 else ''})"
            case "slice", member:
                return f"[{self.type(member)}]"
            case "array", array:
                return f"[{self.type(array['type'])}; {array['len']}]"
            case "impl_trait", bounds:
                return f"impl {self.bounds(bounds)}"
            case "dyn_trait", content:
                traits = sorted(self.path(bound["trait"]) for bound in content["traits"])
                return f"dyn {' + '.join(filter(None, [*traits, content['lifetime']]))}"
            case "function_pointer", pointer:
                return f"fn{self.signature(pointer['sig'])}"
            case "qualified_path", path:
                return f"{self.type(path['self_type'])}::{path['name']}"
            case shape, _:
                self.unknown(shape)
