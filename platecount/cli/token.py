"""`platecount token`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir
from platecount.core.roles import Role

if TYPE_CHECKING:
    from platecount_gateway.tokens import Tokens

app = typer.Typer(no_args_is_help=True, help="Manage the tokens that a gateway accepts.")


@app.command()
def create(
    name: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)],
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Print a new token. It cannot be shown again."""
    print(_tokens(data_dir).create(name, role))


@app.command()
def revoke(name: str, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Stop a token from working, at once."""
    _tokens(data_dir).revoke(name)


@app.command("list")
def list_tokens(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Print each token's name and role."""
    for token in _tokens(data_dir).all():
        print(token.name, token.role, *["revoked"] * token.revoked, sep="\t")


def _tokens(data_dir: Path) -> "Tokens":
    from platecount_gateway.database import Database
    from platecount_gateway.tokens import Tokens

    return Tokens(Database(data_dir))
