"""redis-py, given only a port, and perhaps a token and a protocol version."""

import asyncio
from collections.abc import Iterator
from uuid import UUID

import pytest
import redis
import redis.asyncio
from conftest import Server


@pytest.fixture(params=[{}, {"protocol": 2}], ids=["default_resp3", "resp2"])
def options(request: pytest.FixtureRequest) -> dict[str, int]:
    return request.param


@pytest.fixture
def client(server: Server, options: dict[str, int]) -> Iterator[redis.Redis]:
    with redis.Redis(port=server.port, password=server.token, **options) as client:
        yield client


def test_get_gives_a_new_id_each_time(client: redis.Redis) -> None:
    assert UUID(client.get("uuid7").decode()).version == 7
    assert 2**53 < int(client.get("snowflake")) < int(client.get("snowflake"))


def test_ids_gives_a_rising_batch(client: redis.Redis) -> None:
    ids = [int(text) for text in client.execute_command("IDS", "snowflake", 5000)]
    assert len(ids) == 5000
    assert ids == sorted(set(ids))


def test_incr_counts_tickets(client: redis.Redis) -> None:
    first = client.incr("pool:invoices")
    assert client.incr("pool:invoices") == first + 1


def test_a_refusal_names_the_remedy_and_leaves_the_client_usable(client: redis.Redis) -> None:
    with pytest.raises(redis.ResponseError, match="use GET"):
        client.incr("snowflake")
    assert client.ping()


@pytest.mark.parametrize("options_of_pipeline", [{}, {"transaction": False}], ids=["default", "bare"])
def test_a_pipeline_is_answered_in_order(client: redis.Redis, options_of_pipeline: dict[str, bool]) -> None:
    pipeline = client.pipeline(**options_of_pipeline)
    for _ in range(1000):
        pipeline.get("uuid4").incr("pool:invoices")
    replies = pipeline.execute()
    assert len({UUID(text.decode()) for text in replies[::2]}) == 1000
    assert replies[1::2] == list(range(replies[1], replies[1] + 1000))


def test_asyncio_tasks_get_distinct_ids(server: Server, options: dict[str, int]) -> None:
    async def take() -> list[bytes]:
        async with redis.asyncio.Redis(port=server.port, password=server.token, **options) as client:
            return await asyncio.gather(*(client.get("snowflake") for _ in range(20)))

    assert len({int(text) for text in asyncio.run(take())}) == 20


@pytest.mark.parametrize("password", [None, "wrong"])
def test_no_id_is_given_without_the_token(guarded: Server, options: dict[str, int], password: str | None) -> None:
    # Without retries, which would only put the error off.
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(port=guarded.port, password=password, retry=None, **options).get("uuid7")
