description: Turns web pages, PDFs and DOCX files into text, on a thread of its own
