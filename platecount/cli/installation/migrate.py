"""`platecount migrate`."""

from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir


def migrate(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Bring the database up to this version. It is safe to repeat, and beside running gateways."""
    from platecount.server.settings import Deployment

    Deployment.from_environment().database(data_dir, create=False).close()
    print("The database is up to date.")
