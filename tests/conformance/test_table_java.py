"""Runs the table from the Java SDK."""

import pytest

from tests.conformance.table import parameters_for

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]


@pytest.mark.parametrize(("client", "cases"), parameters_for("java"))
async def test_client_conforms(client, cases, runners):
    await runners.require_conformance([client], cases)
