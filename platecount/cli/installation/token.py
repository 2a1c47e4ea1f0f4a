"""`platecount token`."""

import typer

from platecount.cli.installation.records import console_unit_of_work
from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir, RoleOption

app = typer.Typer(no_args_is_help=True, help="Manage the tokens that programs call a gateway with.")


@app.command()
def create(name: str, role: RoleOption, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Print a new token. It cannot be shown again."""
    from platecount_gateway.auth import tokens

    with console_unit_of_work(data_dir, create=True) as uow:
        secret = tokens.create(uow, name, role).secret
    print(secret)


@app.command()
def revoke(name: str, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Stop a token from working, at once."""
    from platecount_gateway.auth import tokens

    with console_unit_of_work(data_dir) as uow:
        tokens.revoke(uow, name)


@app.command("list")
def list_tokens(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Print each token's name and role."""
    from platecount_gateway.lims.records.record_types import TOKENS

    with console_unit_of_work(data_dir) as uow:
        found = uow.all(TOKENS)
    for token in found:
        print(token.name, token.role, *["revoked"] * token.revoked, sep="\t")
