"""`platecount user`."""

import sys
from typing import Annotated

import typer

from platecount.cli.installation.records import console_unit_of_work
from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir, RoleOption
from platecount_common.roles import Role

app = typer.Typer(no_args_is_help=True, help="Manage the accounts that people log in with.")


@app.command()
def create(
    name: str,
    role: RoleOption,
    full_name: Annotated[str, typer.Option(help="As signatures will show it.")],
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    from platecount.v1.access_pb2 import User
    from platecount_gateway.auth import accounts

    password = _password()
    with console_unit_of_work(data_dir, create=True) as uow:
        accounts.create(uow, User(name=name, role=role, full_name=full_name), password)


@app.command()
def update(
    name: str,
    role: Annotated[Role | None, typer.Option(case_sensitive=False)] = None,
    disabled: Annotated[bool | None, typer.Option("--disable/--enable")] = None,
    new_password: Annotated[
        bool, typer.Option("--new-password", help="Ask for a new one.")
    ] = False,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Change an account, and end its sessions."""
    from platecount.v1.access_pb2 import UpdateUserRequest
    from platecount_gateway.auth import accounts

    change = UpdateUserRequest(
        name=name, role=role, disabled=disabled, password=_password() if new_password else None
    )
    with console_unit_of_work(data_dir) as uow:
        accounts.update(uow, change)


@app.command("list")
def list_users(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Print each account's name, full name and role."""
    from platecount_gateway.lims.records.record_types import USERS

    with console_unit_of_work(data_dir) as uow:
        found = uow.all(USERS)
    for user in found:
        print(user.name, user.full_name, user.role, *["disabled"] * user.disabled, sep="\t")


def _password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
