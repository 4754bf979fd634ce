"""Is only type-checked, with the types of a workspace that has projects. An ignore that is not needed is an error."""

from email.message import Message
from typing import assert_type

import operations as op
from bureau import AsyncClient, Client, verify_webhook


def blocking(bureau: Client) -> None:
    project = bureau.call(op.projects_create, {"name": "Relaunch", "state": "active"})
    assert_type(project["budget_cents"], int | None)
    if company := project.get("company"):
        assert_type(company["name"], str)
    for item in bureau.items(op.projects_list, {}):
        assert_type(item["name"], str)
    assert_type(verify_webhook("", Message(), b"")["data"]["id"], str)

    bureau.call(op.projects_create, {"name": "A", "nmae": "A"})  # type: ignore[arg-type]
    bureau.call(op.projects_create, {"name": "A", "state": "over"})  # type: ignore[arg-type]
    bureau.call(op.projects_create, {})  # type: ignore[arg-type]


async def awaiting(bureau: AsyncClient) -> None:
    assert_type((await bureau.request(op.projects_get, {"id": ""})).data["name"], str)
    assert_type((await bureau.run(op.projects_import, {"input": ""}))["progress"], float)
