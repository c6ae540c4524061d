description: The tools read, write, edit, grep, glob and list, and searching for ctx.resources
capabilities:
  - resource.read:**
  - resource.search:**
  - resource.write:**
  # Not under `requires`: without it, only PDF and DOCX cannot be read.
  - service.use:extract
