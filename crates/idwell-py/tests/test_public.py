"""Public IDs. The format's vectors are tested with the library."""

import copy
import pickle
import secrets as randomness
import uuid
from pathlib import Path

import pytest

import idwell
from idwell.public import SameShape, Secrets, Tokens

OLD, NEW = randomness.token_hex(32), randomness.token_hex(32)
IDS = {"discord": 175928847299117063, "uuid7": idwell.uuid7(), "ulid": idwell.ulid(), "objectid": idwell.objectid()}


@pytest.mark.parametrize("kind", IDS)
def test_each_kind_comes_back_as_its_own_type(kind: str) -> None:
    id, tokens, shape = IDS[kind], Tokens(Secrets(OLD), "ord"), SameShape(Secrets(OLD), "ord", kind)
    token = tokens.hide(id)
    assert token == tokens.hide(str(id)) == Tokens(Secrets(OLD), "ord", kind).hide(id)
    assert token.startswith("ord_")
    assert tokens.reveal(token) == id
    public = shape.hide(id)
    assert type(public) is type(id)
    assert public != id
    assert shape.reveal(public) == shape.reveal(str(public)) == id


def test_a_rotated_file_reveals_old_tokens_and_hides_with_the_new_secret() -> None:
    Path("secrets").write_text(f"{NEW}\n{OLD}\n")
    tokens = Tokens(Secrets.read(Path("secrets")), "ord")
    assert tokens.reveal(Tokens(Secrets(OLD), "ord").hide(7)) == 7
    assert tokens.hide(7) == Tokens(Secrets(NEW), "ord").hide(7)


def test_a_bad_token_is_an_invalid_id() -> None:
    tokens = Tokens(Secrets(OLD), "ord", "snowflake")
    good = tokens.hide(7)
    others = [Tokens(Secrets.generate(), "ord").hide(7), Tokens(Secrets(OLD), "ord").hide(uuid.uuid4())]
    for bad in ["", "7", good[:-1], good.upper(), good + "\n", good[:-1] + "\ud800", "usr" + good[3:], *others]:
        with pytest.raises(idwell.InvalidId):
            tokens.reveal(bad)


def test_what_is_no_id_is_refused() -> None:
    tokens = Tokens(Secrets(OLD), "ord")
    for number in (-1, 2**64):
        with pytest.raises(idwell.InvalidId, match="from 0 to"):
            tokens.hide(number)
    for value in (1.0, True, None, b"1", idwell.ksuid()):
        with pytest.raises(TypeError, match="expected an int"):
            tokens.hide(value)
    with pytest.raises(idwell.InvalidArgument, match="weak"):
        Secrets("00" * 32)


def test_no_secret_is_shown_or_pickled() -> None:
    secrets = Secrets(OLD)
    tokens, shape = Tokens(secrets, "ord"), SameShape(secrets, "ord", "ulid")
    assert (tokens.prefix, tokens.kind, shape.prefix, shape.kind) == ("ord", None, "ord", "ulid")
    for holder in (secrets, tokens, shape):
        assert OLD[:8] not in repr(holder)
        assert copy.deepcopy(holder) is copy.copy(holder) is holder
        with pytest.raises(TypeError, match="would hold a secret"):
            pickle.dumps(holder)
    for misuse in (
        Secrets.read,
        tokens.hide,
        tokens.reveal,
        shape.reveal,
        lambda text: Secrets(text + "\ud800"),
        lambda text: Tokens(secrets, text),
        lambda text: Tokens(secrets, "ord", text),
        lambda text: SameShape(secrets, "ord", f"pool:{text}"),
    ):
        with pytest.raises(idwell.Error) as caught:
            misuse(OLD)
        assert OLD[:8] not in repr(caught.value)
