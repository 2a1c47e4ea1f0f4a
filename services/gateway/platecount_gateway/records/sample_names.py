"""Finds a sample by its id in any letter case."""

from platecount.v1.records_pb2 import Sample
from platecount_gateway.records.kinds import SAMPLES, folded
from platecount_gateway.records.ledger import Ledger


def spelt_like(ledger: Ledger, sample_id: str) -> list[Sample]:
    """Oldest first. Only records from before the database's format 3 can hold several."""
    return ledger.all(SAMPLES, SAMPLES.table.c.folded_id == folded(sample_id))


def get(ledger: Ledger, sample_id: str) -> Sample:
    found = spelt_like(ledger, sample_id)
    return found[0] if len(found) == 1 else ledger.get(SAMPLES, sample_id)
