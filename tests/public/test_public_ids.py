"""The second implementation, against NIST's samples, the manual's vectors and the command."""

import os
import random
import re
import string
import subprocess
import uuid
from pathlib import Path

import ff1
import public_ids
import pytest

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("IDWELL_BIN") or ROOT / "target/debug/idwell"
PAGE = (ROOT / "docs/public.md").read_text(encoding="utf-8")
SECRET = bytes.fromhex(PAGE.split("$ cat example.txt\n")[1][:64])
NAMED_BITS = {"objectid": 96, "ulid": 128, "snowflake": 63, "ticket": 63, "discord": 63, "js53": 53}

NIST_KEY = bytes.fromhex("2B7E151628AED2A6ABF7158809CF4F3CEF4359D8D580AA4F7F036D6F04FC6A94")
NIST_INPUTS = [(10, b"", "0123456789"), (10, b"9876543210", "0123456789"), (36, b"7777pqrs777", "0123456789abcdefghi")]
NIST_OUTPUTS = {
    16: ["2433477484", "6124200773", "a9tv40mll9kdu509eum"],
    24: ["2830668132", "2496655549", "xbj3kv35jrawxv32ysr"],
    32: ["6657667009", "1001623463", "xs8a0azh2avyalyzuwd"],
}


def type_of(kind: str) -> str:
    return next((name for name in ("uuid", "ulid", "objectid") if kind.startswith(name)), "integer")


def text_of(type_: str, value: int) -> str:
    if type_ == "uuid":
        return str(uuid.UUID(int=value))
    if type_ == "ulid":
        return "".join(public_ids.ALPHABET[digit] for digit in ff1.digits_of(value, 32, 26)).upper()
    return f"{value:024x}" if type_ == "objectid" else str(value)


def value_of(type_: str, text: str) -> int:
    if type_ == "ulid":
        return ff1.number([public_ids.ALPHABET.index(c) for c in text.lower()], 32)
    return int(text.replace("-", ""), 10 if type_ == "integer" else 16)


def same_shape(secret: bytes, prefix: str, kind: str, text: str, *, reveal: bool = False) -> str:
    type_ = type_of(kind)
    value = value_of(type_, text)
    if type_ == "uuid":
        version = int(kind[-1]) if reveal else 4
        return text_of(type_, public_ids.shape_uuid(secret, prefix, value, version, reveal=reveal))
    return text_of(type_, public_ids.shape(secret, prefix, bits_of(kind), value, reveal=reveal))


def bits_of(kind: str) -> int:
    return NAMED_BITS.get(kind) or min(63, sum(map(int, re.findall(r":(\d+)", kind))))


class Command:
    """The binary, under random secrets and a random prefix."""

    def __init__(self, folder: Path, rng: random.Random, secrets: int = 1) -> None:
        self.secrets = [rng.randbytes(32) for _ in range(secrets)]
        self.prefix = rng.choice(["", "a_", "Z9"]) + "".join(rng.choices(string.ascii_letters, k=rng.randint(1, 30)))
        self.file = folder / "secrets"
        self.file.write_text("".join(secret.hex() + "\n" for secret in self.secrets))

    def run(self, verb: str, lines: list[str], *flags: str, status: int = 0) -> list[str]:
        command = [BINARY, verb, "--secret-file", self.file, "--prefix", self.prefix, *flags]
        done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, env={}, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout.splitlines()


def values(rng: random.Random, bits: int) -> list[int]:
    return [0, 1, 2**bits - 1, *(rng.getrandbits(bits) for _ in range(30))]


@pytest.mark.parametrize("key_length", NIST_OUTPUTS)
def test_ff1_passes_nists_samples(key_length: int) -> None:
    for (radix, tweak, plain), hidden in zip(NIST_INPUTS, NIST_OUTPUTS[key_length], strict=True):
        before, after = ([int(c, radix) for c in text] for text in (plain, hidden))
        assert ff1.encrypt(NIST_KEY[:key_length], radix, before, tweak) == after
        assert ff1.decrypt(NIST_KEY[:key_length], radix, after, tweak) == before


def test_the_manuals_keys_and_vectors_hold() -> None:
    for form in ("token", "shape"):
        assert f'| `"idwell 1 {form} ord"` | `{public_ids.key(SECRET, form, "ord").hex()}` |' in PAGE
    rows = re.findall(r"^\| (token|shape) \| `(.+)` \| `(.+)` \| `(.+)` \| `(.+)` \|$", PAGE, re.MULTILINE)
    assert len(rows) == PAGE.split("### Vectors")[1].count("\n| ") - 1 >= 10
    for form, prefix, kind, text, public in rows:
        if form == "token":
            id_ = type_of(kind), value_of(type_of(kind), text)
            assert public_ids.hide_token(SECRET, prefix, *id_) == public
            assert public_ids.reveal_token([SECRET], prefix, public) == id_
        else:
            assert same_shape(SECRET, prefix, kind, text) == public
            assert same_shape(SECRET, prefix, kind, public, reveal=True) == text


@pytest.mark.parametrize("seed", range(5))
def test_tokens_agree_with_the_command(tmp_path: Path, seed: int) -> None:
    rng = random.Random(seed)
    idwell = Command(tmp_path, rng, secrets=3)
    ids = [(type_, value) for type_, (_, bits, _) in public_ids.TYPES.items() for value in values(rng, bits)]
    texts = [text_of(*id_) for id_ in ids]
    assert idwell.run("hide", texts) == [public_ids.hide_token(idwell.secrets[0], idwell.prefix, *id_) for id_ in ids]
    tokens = [public_ids.hide_token(rng.choice(idwell.secrets), idwell.prefix, *id_) for id_ in ids]
    assert idwell.run("reveal", tokens) == texts
    assert [public_ids.reveal_token(idwell.secrets, idwell.prefix, token) for token in tokens] == ids


def test_every_check_bit_is_checked_so_an_id_has_one_token(tmp_path: Path) -> None:
    idwell = Command(tmp_path, random.Random(0))
    tokens = [
        public_ids.seal(idwell.secrets[0], idwell.prefix, (tag << bits | 7) ^ 1 << place, length)
        for tag, bits, length in public_ids.TYPES.values()
        for place in range(bits, 5 * length)
    ]
    assert idwell.run("reveal", tokens, status=1) == [""] * len(tokens)
    assert not any(public_ids.reveal_token(idwell.secrets, idwell.prefix, token) for token in tokens)


@pytest.mark.parametrize(
    "kind",
    [
        *NAMED_BITS,
        *(f"uuid{version}" for version in (1, 6, 7, 8)),
        *(f"time:{bits - 12},worker:4,sequence:8,epoch=2025-01-01" for bits in range(20, 57)),
        *(f"time:41,worker:4,sequence:{bits - 45},epoch=2025-01-01" for bits in range(57, 65)),
    ],
)
def test_the_same_shape_agrees_with_the_command(tmp_path: Path, kind: str) -> None:
    rng = random.Random(kind)
    idwell = Command(tmp_path, rng)
    if type_of(kind) == "uuid":
        ids = [value & ~(15 << 76 | 3 << 62) | int(kind[-1]) << 76 | 2 << 62 for value in values(rng, 128)]
    else:
        ids = values(rng, bits_of(kind))
    texts = [text_of(type_of(kind), value) for value in ids]
    public = [same_shape(idwell.secrets[0], idwell.prefix, kind, text) for text in texts]
    assert idwell.run("hide", texts, "--same-shape", "--as", kind) == public
    assert idwell.run("reveal", public, "--same-shape", "--as", kind) == texts
