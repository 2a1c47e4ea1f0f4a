"""Reads PDF reports."""

import io

import pypdf

from tests.client import file_of


def report_text(client, sample_id):
    return pdf_text(file_of(client.GetReport(sample_id=sample_id)))


def pdf_text(content):
    pages = pypdf.PdfReader(io.BytesIO(content)).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())
