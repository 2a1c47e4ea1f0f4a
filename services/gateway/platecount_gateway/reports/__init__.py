"""What is made from the records to be read elsewhere: exports, PDFs, trends and labels."""
