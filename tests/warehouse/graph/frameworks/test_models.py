FIELDS = "select model, name, type, target_id from model_fields"


def test_a_django_model_has_its_table_and_its_inherited_fields(store):
    shop = """
        from django.db import models

        class Stamped(models.Model):
            created = models.DateTimeField()
            class Meta:
                abstract = True

        class Order(Stamped):
            buyer = models.ForeignKey("people.Person", on_delete=models.CASCADE)
            objects = models.Manager()
    """
    people = """
        from django.db.models import Model
        class Person(Model):
            class Meta:
                db_table = "people"
    """
    repos = store({"shop/models.py": shop, "people/models.py": people})
    assert repos.rows("select name, table_name from models") == [
        ("Order", "shop_order"),
        ("Person", "people"),
        ("Stamped", None),
    ]
    assert repos.rows(f"{FIELDS} where model = 'Order'") == [
        ("Order", "buyer", "ForeignKey", "app:people/models.py#Person"),
        ("Order", "created", "DateTimeField", None),
    ]


def test_sqlalchemy_columns_are_found_in_both_styles_and_in_mixins(store):
    tables = """
        from sqlalchemy import Column, Integer
        from sqlalchemy.orm import Mapped, declarative_base, mapped_column, relationship
        Base = declarative_base()

        class Keyed:
            id = Column(Integer, primary_key=True)

        class User(Keyed, Base):
            __tablename__ = "users"
            name: Mapped[str] = mapped_column()
            friends: Mapped[list["User"]] = relationship()
            boss = relationship("User")
    """
    repos = store({"tables.py": tables})
    assert repos.rows("select framework, name, table_name from models") == [
        ("sqlalchemy", "User", "users")
    ]
    assert repos.rows(FIELDS) == [
        ("User", "boss", "relationship", "app:tables.py#User"),
        ("User", "friends", 'list["User"]', "app:tables.py#User"),
        ("User", "id", "Integer", None),
        ("User", "name", "str", None),
    ]


def test_a_pydantic_model_is_found_through_a_base_in_another_file(store):
    base = "import pydantic\nclass Schema(pydantic.BaseModel):\n    id: int\n    note: str"
    order = """
        from typing import ClassVar
        from base import Schema
        class Order(Schema):
            id: str = "new"
            parts: list[Schema] | None = None
            kind: ClassVar[str] = "order"
    """
    assert store({"base.py": base, "order.py": order}).rows(f"{FIELDS} where model = 'Order'") == [
        ("Order", "id", "str", None),
        ("Order", "note", "str", None),
        ("Order", "parts", "list[Schema] | None", "app:base.py#Schema"),
    ]
    plain = {"base.py": "class Schema: ...", "order.py": order}
    assert store(plain).rows("select * from models") == []


def test_a_prisma_schema_may_span_files(store):
    users = """
        datasource db {
          url = env("DATABASE_URL")
        }
        model User {
          id    Int    @id
          posts Post[]
          @@map("users")
        }
    """
    repos = store({"db/users.prisma": users, "db/posts.prisma": "model Post {\n  note String?\n}"})
    assert repos.rows("select name, table_name from models") == [
        ("Post", "Post"),
        ("User", "users"),
    ]
    assert repos.rows(FIELDS) == [
        ("Post", "note", "String?", None),
        ("User", "id", "Int", None),
        ("User", "posts", "Post[]", "app:db/posts.prisma#Post"),
    ]
    assert repos.rows("select name from env_vars") == [("DATABASE_URL",)]
