"""The column for SQLAlchemy."""

from collections.abc import Callable

import pytest
from sqlalchemy import create_engine, insert, lambda_stmt, select, update
from sqlalchemy.exc import StatementError
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, Session, mapped_column

import idwell
from idwell.sqlalchemy import pool_column

from . import page


@pytest.mark.usefixtures("shop")
def test_the_pages_tables_are_filled_and_shown_by_its_schemas(python: Callable[..., str]) -> None:
    page.write("shop/tables.py", "shop/schemas.py")
    source = """
        import idwell
        from sqlalchemy import create_engine, insert, select
        from sqlalchemy.dialects import postgresql
        from sqlalchemy.orm import Session
        from sqlalchemy.schema import CreateTable
        from shop.ids import order_tokens
        from shop.schemas import NewItem, ShownItem
        from shop.tables import Base, Customer, Item, Order

        engine = create_engine("sqlite://")
        Base.metadata.create_all(engine)
        definition = str(CreateTable(Item.__table__).compile(dialect=postgresql.dialect()))
        assert "\\tid BIGINT NOT NULL" in definition and "order_id BIGINT NOT NULL" in definition
        order, customer = Order(), Customer()

        idwell.connect("local").create("orders", "twitter")
        idwell.connect("local").create("items", "ticket")
        with Session(engine) as session:
            session.add_all([order, customer, Order(id=7)])
            session.flush()
            assert customer.id.version == 7 and order.id > 2**53 and session.get(Order, 7)
            token = order_tokens.hide(order.id)
            new = NewItem.model_validate({"order_id": token}).model_dump()
            session.execute(insert(Item), [new] * 3)
            session.execute(insert(Item).values([new] * 2))
            for item in session.scalars(select(Item).order_by(Item.id)):
                print(ShownItem.model_validate(item).model_dump_json().replace(token, "TOKEN"))
    """
    assert python(source).split() == [f'{{"id":"{id}","order_id":"TOKEN"}}' for id in range(1, 6)]


def test_a_dataclass_gets_its_id_when_it_is_inserted(store: idwell.Connection) -> None:
    store.create("orders", "ticket", past=99)
    pool = idwell.pool("orders")

    class Base(MappedAsDataclass, DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = pool_column(pool, primary_key=True, init=False)

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add(order := Order())
        assert order.id is None
        session.flush()
        assert order.id == 100
    engine.dispose()


def test_an_insert_from_a_select_must_bring_its_own_ids(store: idwell.Connection) -> None:
    store.create("orders", "ticket")

    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = mapped_column(primary_key=True)
        number: Mapped[int] = pool_column(idwell.pool("orders"))

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.execute(insert(Order), [{"id": 1}, {"id": 2}])
        copy = insert(Order).from_select(["id"], select(Order.id + 2))
        copied = copy.returning(Order.id).cte()
        for statement in [
            copy,
            insert(Order.__table__).from_select(["id"], select(Order.id + 2)),
            select(Order).from_statement(copy.returning(Order)),
            lambda_stmt(lambda: insert(Order).from_select(["id"], select(Order.id + 2))),
            select(copied),
            update(Order.__table__).values(id=0).where(Order.id == copied.c.id),
            select(Order.id).add_cte(copy.cte()),
        ] * 2:
            with pytest.raises(StatementError, match="all its rows the same ID"):
                session.execute(statement)
        session.execute(insert(Order).from_select(["id", "number"], select(Order.id + 2, Order.number + 10)))
        session.execute(insert(Order).values([{"id": 5, "number": 900}, {"id": 6}]))
        assert session.scalars(select(Order.number).order_by(Order.id)).all() == [1, 2, 11, 12, 900, 3]
    engine.dispose()


def test_a_name_is_no_pool() -> None:
    with pytest.raises(TypeError, match=r"from idwell\.pool\(name\), not str"):
        pool_column("orders")
