"""Reads a sample's PDF report."""

import io

import pypdf

from tests.client import file_of


def report_text(client, sample_id):
    pages = pypdf.PdfReader(io.BytesIO(file_of(client.GetReport(sample_id=sample_id)))).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())
