format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/00-tour
  - caption: Sound and scores
    chapters:
      - file: book/01-log-mels
      - file: book/02-task
      - file: book/03-scoring
  - caption: Reference
    chapters:
      - file: book/reference/notation
      - file: book/reference/data
      - file: book/reference/labels
      - file: book/reference/bibliography
