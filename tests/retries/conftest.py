import pytest

from tests.retries.bank import Books, bank
from tests.support.sqlite import new_sqlite


@pytest.fixture
def books(tmp_path):
    return Books(tmp_path)


@pytest.fixture
async def database(request, tmp_path):
    if getattr(request, "param", "") == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return await new_sqlite(tmp_path / "bank.db")


@pytest.fixture
async def client(serve, books, database):
    return await serve(bank(books), database=database, http_port=0)
