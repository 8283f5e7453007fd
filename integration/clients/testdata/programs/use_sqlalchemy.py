import datetime as dt
import enum
from decimal import Decimal

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql as pg
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, joinedload, mapped_column, relationship, selectinload

from steps import run

engine = sa.create_engine("postgresql+psycopg://")


class Base(DeclarativeBase):
    pass


class State(enum.Enum):
    draft = 1
    printed = 2


class Author(Base):
    __tablename__ = "authors"
    __table_args__ = {"comment": "Who writes"}
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(sa.String(30), unique=True, comment="In full")
    joined: Mapped[dt.datetime] = mapped_column(sa.DateTime(timezone=True), server_default=sa.func.now())
    books: Mapped[list["Book"]] = relationship(back_populates="author", cascade="all, delete-orphan", order_by="Book.id")


class Book(Base):
    __tablename__ = "books"
    __table_args__ = (
        sa.CheckConstraint("price > 0 AND title NOT IN ('', '-')", name="not_free"),
        sa.Index("one_title", sa.text("lower(title)"), unique=True, postgresql_where=sa.text("price < 100")),
    )
    id: Mapped[int] = mapped_column(sa.BigInteger, sa.Identity(start=100), primary_key=True)
    author_id: Mapped[int] = mapped_column(sa.ForeignKey("authors.id", ondelete="CASCADE", deferrable=True, initially="DEFERRED"), index=True)
    title: Mapped[str]
    price: Mapped[Decimal] = mapped_column(sa.Numeric(8, 2), server_default=sa.text("9.99"))
    state: Mapped[State] = mapped_column(default=State.draft)
    tags: Mapped[list[str] | None] = mapped_column(pg.ARRAY(sa.Text))
    extra: Mapped[dict | None] = mapped_column(pg.JSONB)
    author: Mapped[Author] = relationship(back_populates="books")


def create(_):
    Base.metadata.create_all(engine)
    Base.metadata.create_all(engine)  # It finds that they exist.


def insert(session):
    ann = Author(name="Ann", books=[Book(title="One", tags=["x", "y"], extra={"pages": 10}), Book(title="Two", price=5)])
    session.add_all([ann, Author(name="Bo", books=[Book(title="Three", state=State.printed)]), Author(name="Cy")])
    session.commit()
    print([(book.id, book.author_id, book.price, book.state) for book in ann.books])


def query(session):
    for load in selectinload, joinedload:
        authors = session.scalars(sa.select(Author).options(load(Author.books)).order_by(Author.name).limit(2)).unique()
        print([(author.name, [book.title for book in author.books]) for author in authors])
    print(session.execute(sa.select(Author.name, sa.func.count(Book.id)).outerjoin(Book).group_by(Author.name).order_by(Author.name)).all())
    print(session.scalars(sa.select(Book.title).where(Book.tags.contains(["x"]), Book.extra["pages"].as_integer() == 10)).all())
    print(session.scalars(sa.select(Author.name).where(Author.books.any(Book.state.in_([State.printed])))).all())


def change(session):
    session.get(Book, 100, with_for_update=True).title = "Uno"
    session.delete(session.scalars(sa.select(Author).filter_by(name="Bo")).one())
    try:
        with session.begin_nested():
            session.add(Author(name="Ann"))
    except sa.exc.IntegrityError as e:
        print(e.orig.sqlstate)
    upsert = pg.insert(Author).values([{"name": "Cy"}, {"name": "Di"}])
    print(session.scalars(upsert.on_conflict_do_update(index_elements=["name"], set_={"name": upsert.excluded.name + "!"}).returning(Author.name)).all())
    session.commit()
    print(session.execute(sa.select(Book.id, Book.title).order_by(Book.id)).all())


def inspect(_):
    found = sa.inspect(engine)
    print(found.default_schema_name, found.get_schema_names(), sorted(found.get_table_names()), found.get_view_names("public"))
    print(found.get_enums(), sorted(found.get_sequence_names()), found.get_materialized_view_names(), found.get_temp_table_names())
    for table in "authors", "books", "orders":
        print(*found.get_columns(table), sep="\n")
        for describe in (found.get_pk_constraint, found.get_foreign_keys, found.get_unique_constraints,
                         found.get_check_constraints, found.get_indexes, found.get_table_comment):
            print(describe(table))


def reflect(session):
    metadata = sa.MetaData()
    metadata.reflect(engine, views=True)
    print(sorted(metadata.tables))
    orders, customers = metadata.tables["orders"], metadata.tables["customers"]
    print(session.execute(sa.select(customers.c.name, sa.func.sum(orders.c.total)).join(orders).group_by("name").order_by("name")).all())
    print(sum(len(part) for part in session.execute(sa.select(orders).execution_options(yield_per=500)).partitions()))


def drop(_):
    Base.metadata.drop_all(engine)
    print(sa.inspect(engine).has_table("books"), sa.inspect(engine).get_enums())


def in_session(step):
    with Session(engine) as session:
        step(session)


run(in_session, create, insert, query, change, inspect, reflect, drop)
