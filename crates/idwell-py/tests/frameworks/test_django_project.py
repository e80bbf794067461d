"""The page's Django project: its commands, its admin, and its API as Node sees it."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest

import idwell

from . import page
from .keys import SECRET

Python = Callable[..., str]

SETTINGS = """
SECRET_KEY = "for the tests"
ALLOWED_HOSTS = ["127.0.0.1", "testserver"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
DATABASES["default"]["OPTIONS"] = {"init_command": "PRAGMA synchronous=OFF"}
INSTALLED_APPS = ["shop", "django.contrib.auth", "django.contrib.contenttypes"]
"""


@pytest.fixture(autouse=True)
def project(shop: None, monkeypatch: pytest.MonkeyPatch) -> None:
    page.write("shop/models.py")
    Path("settings.py").write_text(SETTINGS)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "settings")


@pytest.fixture
def pools(store: idwell.Connection) -> None:
    store.create("orders", "twitter")
    store.create("items", "ticket", past=2**60)


def append(name: str, text: str) -> None:
    Path(name).write_text(Path(name).read_text() + text)


def manage(python: Python, *commands: str, then: str = "") -> str:
    """Runs commands of manage.py, and then some code, in a process that cannot import DRF."""
    source = """
        import importlib, sys
        sys.modules["rest_framework"] = None
        from django.core.management import execute_from_command_line

        for command in sys.argv[2:]:
            importlib.invalidate_caches()
            execute_from_command_line(["manage.py", *command.split()])
        from shop.models import *
        exec(sys.argv[1])
    """
    return python(source, then, *commands)


@pytest.mark.parametrize("store_url", [None, "sqlite:no/such/folder/ids.db"])
def test_commands_need_no_store(python: Python, monkeypatch: pytest.MonkeyPatch, store_url: str | None) -> None:
    monkeypatch.delenv("IDWELL_STORE")
    if store_url:
        monkeypatch.setenv("IDWELL_STORE", store_url)
    # The checks make an instance of the user model.
    append("settings.py", "AUTH_USER_MODEL = 'shop.User'\n")
    user = "class User(AbstractUser):\n    id = PoolField(order_id, primary_key=True)\n"
    append("shop/models.py", f"from django.contrib.auth.models import AbstractUser\n{user}")
    then = "try: Order().save()\nexcept idwell.Error: print('only saving fails')"
    output = manage(python, "check", "makemigrations shop", "migrate", "makemigrations --check", then=then)
    for line in ["no issues", "Applying shop.0001_initial... OK", "No changes detected", "only saving fails"]:
        assert line in output
    migration = Path("shop/migrations/0001_initial.py").read_text()
    assert "idwell.django.PoolField(pool=idwell.pool('orders'), primary_key=True" in migration.replace('"', "'")
    assert "default=idwell.uuid7," in migration
    assert not [word for word in (SECRET, "tokens", "ids.db") if word in migration]


@pytest.mark.usefixtures("pools")
def test_rows_that_exist_keep_their_keys_and_never_share_a_new_id(python: Python) -> None:
    def models(item_key: str, number: str) -> None:
        text = page.FILES["shop/models.py"].replace("PoolField(item_id, primary_key=True)", item_key)
        Path("shop/models.py").write_text(text.replace("editable=False)\n", f"editable=False)\n    {number}\n"))

    automatic = "models.BigAutoField(primary_key=True)"
    models(automatic, "")
    rows = "Customer.objects.bulk_create([Customer() for _ in range(1100)]); Order.objects.create().items.create()"
    manage(python, "makemigrations shop", "migrate shop", then=rows)

    models(automatic, "number = PoolField(item_id)")
    refused = """
import django.db
try: execute_from_command_line(["manage.py", "migrate", "shop"])
except django.db.IntegrityError as error: print(error)
"""
    assert "NOT NULL constraint failed" in manage(python, "makemigrations --noinput", then=refused)

    Path("shop/migrations/0002_customer_number.py").unlink()
    models(automatic, "number = PoolField(item_id, null=True, unique=True)")
    manage(python, "makemigrations")
    page.write("shop/migrations/0003_number_customers.py")
    models("PoolField(item_id, primary_key=True)", "number = PoolField(item_id, unique=True)")
    then = """
Customer.objects.create(), Order.objects.get().items.create()
print(len({row.number for row in Customer.objects.all()}), [row.id >> 60 or -row.id for row in Item.objects.order_by("id")])
"""
    assert manage(python, "makemigrations --noinput", "migrate shop", then=then).endswith("1101 [-1, 1]\n")


@pytest.mark.usefixtures("pools")
def test_the_admin_adds_and_changes_an_order_with_its_items(python: Python) -> None:
    more = """
ROOT_URLCONF, STATIC_URL = "__main__", "/static/"
INSTALLED_APPS += ["django.contrib.admin", "django.contrib.sessions", "django.contrib.messages"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
TEMPLATES[0]["OPTIONS"] = {"context_processors": ["django.contrib.auth.context_processors.auth"]}
"""
    append("settings.py", more)
    append("shop/models.py", "    name = models.TextField()\n")
    source = """
        import django
        django.setup()
        from django.contrib import admin
        from django.contrib.auth.models import User
        from django.core.management import call_command
        from django.test import Client
        from django.urls import path
        from shop.models import Item, Order

        admin.site.register(Order, inlines=[type("Items", (admin.TabularInline,), {"model": Item})])
        urlpatterns = [path("", admin.site.urls)]
        call_command("migrate", run_syncdb=True, verbosity=0)
        client = Client()
        client.force_login(User.objects.create_superuser("boss"))

        assert client.get("/shop/order/add/").status_code == 200
        form = {"items-TOTAL_FORMS": 2, "items-INITIAL_FORMS": 0, "items-0-name": "tea", "items-1-name": "jam"}
        assert client.post("/shop/order/add/", form).status_code == 302
        order = Order.objects.get()
        tea, jam = order.items.order_by("id")

        url = f"/shop/order/{order.pk}/change/"
        assert f'name="items-0-id" value="{tea.pk}"' in client.get(url).text
        form |= {"items-INITIAL_FORMS": 2, "items-0-id": tea.pk, "items-1-id": jam.pk, "items-1-name": "honey"}
        assert client.post(url, form).status_code == 302
        print(*(f"{item.pk - 2**60}:{item.name}" for item in Order.objects.get(pk=order.pk).items.order_by("id")))
    """
    assert python(source) == "1:tea 2:honey\n"


@pytest.mark.usefixtures("pools")
def test_ids_survive_round_trips_from_node(python: Python) -> None:
    page.write("shop/api.py", "shop/urls.py")
    append("settings.py", "ROOT_URLCONF = 'shop.urls'\n")
    source = """
        import subprocess, sys, threading
        from wsgiref.simple_server import WSGIRequestHandler, make_server
        from django.core.management import call_command
        from django.core.wsgi import get_wsgi_application
        from django.urls import reverse

        application = get_wsgi_application()
        call_command("migrate", run_syncdb=True, verbosity=0)
        from shop.ids import order_tokens
        from shop.models import Order

        known = Order.objects.create().pk
        assert reverse("receipt", args=[known]) == f"/receipts/{order_tokens.hide(known)}/"
        WSGIRequestHandler.log_message = lambda *_: None
        server = make_server("127.0.0.1", 0, application)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        subprocess.run(["node", sys.argv[1], f"http://127.0.0.1:{server.server_port}", str(known)], check=True, timeout=100)
    """
    seen = json.loads(python(source, str(Path(__file__).with_name("round_trips.mjs"))))
    assert seen == {"orders": 50, "items": 50, "lostAsNumbers": 50, "refusals": [404, 404, 404, 404, 400, 400]}
