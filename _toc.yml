format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/00-tour
  - caption: Reference
    chapters:
      - file: book/reference/notation
      - file: book/reference/data
      - file: book/reference/labels
