format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/00-tour
